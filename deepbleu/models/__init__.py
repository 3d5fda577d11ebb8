"""One file per network, and the checkpoint format that they share."""
