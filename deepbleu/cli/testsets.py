"""The files of sacreBLEU's test sets, which it downloads into its cache on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def reference_files(test_set: str, language_pair: str) -> list[str]:
    with _dataset(test_set, language_pair) as dataset:
        files: list[str] = dataset.get_reference_files(language_pair)
    if not files:
        raise ValueError(f"{test_set} has no references for {language_pair}")
    return files


def source_file(test_set: str, language_pair: str) -> str:
    with _dataset(test_set, language_pair) as dataset:
        return str(dataset.get_source_file(language_pair))


@contextmanager
def _dataset(test_set: str, language_pair: str) -> Iterator[Any]:
    from sacrebleu.dataset import DATASETS

    if test_set not in DATASETS:
        raise ValueError(f"unknown test set {test_set!r}: `sacrebleu --list` names them all")
    dataset = DATASETS[test_set]
    if language_pair not in dataset.langpairs:
        raise ValueError(
            f"{test_set} has no language pair {language_pair!r}: choose from {', '.join(dataset.langpairs)}"
        )
    try:
        yield dataset
    except OSError as error:
        raise OSError(f"cannot get {test_set} into sacreBLEU's cache: {error}") from error
