"""Scores a corpus of any size with Ray Data, on one machine or many. Needs the extra `[ray]`."""

from deepbleu.inference.ray.job import Summary, score_corpus

__all__ = ["Summary", "score_corpus"]
