"""How scoring runs: batches, precision, caching, long segments, many machines."""
