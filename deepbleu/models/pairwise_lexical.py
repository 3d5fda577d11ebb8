"""The pairwise network's lexical features ψ(t, r). Each depends on its own pair of texts alone."""

import math
import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial
from types import SimpleNamespace
from typing import NamedTuple

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.ter import TER

from deepbleu.baselines.mteval import Nist
from deepbleu.baselines.tokenizers import DEFAULT_TOKENIZER, load_tokenizer

# NLTK reads WordNet through file handles that all threads share.
_WORDNET_LOCK = threading.Lock()


class Feature(NamedTuple):
    size: int
    of: Callable[[str, str], list[float]]


@cache
def _sentence_bleu() -> BLEU:
    return BLEU(effective_order=True)


def bleu(ref: str, hyp: str) -> list[float]:
    return [_sentence_bleu().sentence_score(hyp, [ref]).score]


def bleu_components(ref: str, hyp: str) -> list[float]:
    """Matches, totals and precisions for n = 1..4, both lengths, their ratio, the brevity penalty."""
    parts = _sentence_bleu().sentence_score(hyp, [ref])
    precisions = [count / max(total, 1) for count, total in zip(parts.counts, parts.totals, strict=True)]
    ratio = parts.sys_len / max(parts.ref_len, 1)
    penalty = math.exp(min(0, 1 - parts.ref_len / parts.sys_len)) if parts.sys_len else 0.0
    return [*parts.counts, *parts.totals, *precisions, parts.sys_len, parts.ref_len, ratio, penalty]


def nist(ref: str, hyp: str) -> list[float]:
    """NIST with the weights of this one reference: a test set's would tie a score to its neighbours."""
    metric = Nist([[ref]], tokenize=DEFAULT_TOKENIZER)
    return [metric.corpus_score(metric.statistics([[ref]], [hyp])[0])]


def ter(ref: str, hyp: str) -> list[float]:
    return [TER().sentence_score(hyp, [ref]).score]


@cache
def _sentence_meteor() -> Callable[[list[str], list[str]], float]:
    """NLTK's METEOR, remembering stems and synonyms: looking them up is most of its time."""
    from nltk.corpus import wordnet
    from nltk.stem import PorterStemmer
    from nltk.translate.meteor_score import single_meteor_score

    return partial(
        single_meteor_score,
        stemmer=SimpleNamespace(stem=lru_cache(2**16)(PorterStemmer().stem)),
        wordnet=SimpleNamespace(synsets=lru_cache(2**16)(wordnet.synsets)),
    )


def meteor(ref: str, hyp: str) -> list[float]:
    tokenize = load_tokenizer(DEFAULT_TOKENIZER)
    try:
        with _WORDNET_LOCK:
            return [_sentence_meteor()(tokenize(ref).split(), tokenize(hyp).split())]
    except LookupError as error:
        raise ImportError("METEOR needs WordNet: python -m nltk.downloader wordnet") from error


FEATURES = {
    "bleu": Feature(1, bleu),
    "nist": Feature(1, nist),
    "ter": Feature(1, ter),
    "meteor": Feature(1, meteor),
    "bleu-components": Feature(16, bleu_components),
}
