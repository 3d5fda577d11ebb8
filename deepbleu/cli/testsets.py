"""References from sacreBLEU's test sets."""

from sacrebleu.dataset import DATASETS


def reference_files(test_set: str, language_pair: str) -> list[str]:
    """The files in sacreBLEU's cache, which it downloads on first use."""
    if test_set not in DATASETS:
        raise ValueError(f"unknown test set {test_set!r}: `sacrebleu --list` names them all")
    dataset = DATASETS[test_set]
    if language_pair not in dataset.langpairs:
        raise ValueError(
            f"{test_set} has no language pair {language_pair!r}: choose from {', '.join(dataset.langpairs)}"
        )
    try:
        files: list[str] = dataset.get_reference_files(language_pair)
    except OSError as error:
        raise OSError(f"cannot get {test_set} into sacreBLEU's cache: {error}") from error
    if not files:
        raise ValueError(f"{test_set} has no references for {language_pair}")
    return files
