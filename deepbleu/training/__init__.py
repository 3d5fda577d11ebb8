"""Training a metric on human judgments. Needs the extra `train`."""
