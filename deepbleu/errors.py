"""The errors that a caller may want to tell apart."""


class CheckpointError(ValueError):
    """A checkpoint cannot be used: it is missing, partial, damaged or from a newer release."""
