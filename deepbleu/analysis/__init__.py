"""Compare translation systems, and measure a metric against human judges."""
