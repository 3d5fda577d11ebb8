"""The choice of a sacreBLEU tokeniser for BLEU and NIST."""

import warnings
from collections.abc import Iterable
from functools import cache

import regex
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer

DEFAULT_TOKENIZER = "13a"

_UNSPACED_SCRIPTS = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]+"
)


def tokenizer_name(requested: str | None, refs: Iterable[list[str]]) -> str:
    """The tokeniser to use. Warns if none is requested and the default does not suit `refs`."""
    if requested is not None:
        return requested
    unspaced = total = 0
    for references in refs:
        total += 1
        unspaced += any(map(_is_unspaced, references))
    if unspaced > total / 10:
        warnings.warn(
            "the references are written without spaces, so the default tokeniser of BLEU and NIST sees"
            " a whole phrase as one token: set tokenize to 'zh' for Chinese, 'ja-mecab' for Japanese,"
            " or 'char'",
            stacklevel=4,  # the caller of bleu() or nist()
        )
    return DEFAULT_TOKENIZER


def tokenizer_for(language_pair: str) -> str | None:
    """The tokeniser that sacreBLEU would pick for the target language, if not its default."""
    return BLEU._TOKENIZER_MAP.get(language_pair.partition("-")[2].partition("_")[0])


# sacreBLEU remembers tokenised lines per instance, so one instance serves all metrics and calls.
@cache
def load_tokenizer(name: str) -> BaseTokenizer:
    if name not in BLEU.TOKENIZERS:
        raise ValueError(f"unknown tokeniser {name!r}: choose from {', '.join(BLEU.TOKENIZERS)}")
    try:
        tokenizer: BaseTokenizer = BLEU(tokenize=name).tokenizer
    except RuntimeError as error:
        if not name.endswith("-mecab"):
            raise
        raise ImportError(
            f"the tokeniser {name!r} needs MeCab: pip install 'sacrebleu[{name[:2]}]',"
            " or set tokenize to 'char'"
        ) from error
    return tokenizer


def _is_unspaced(text: str) -> bool:
    if text.isascii():
        return False
    # Chinese or Japanese that is already split into words has about two characters a word.
    return sum(map(len, _UNSPACED_SCRIPTS.findall(text))) > 3 * len(text.split())
