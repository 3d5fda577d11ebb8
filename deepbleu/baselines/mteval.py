"""NIST (Doddington, 2002), as the official script mteval-v13a.pl computes it."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from deepbleu import __version__
from deepbleu.baselines.base import Baseline
from deepbleu.baselines.counts import Ngram, NgramCounts
from deepbleu.baselines.tokenizers import load_tokenizer, tokenizer_name

ORDERS = 5
# A hypothesis two thirds as long as its references loses half its score.
_BETA = math.log(2) / math.log(1.5) ** 2

_UNKNOWN_ID, _ZERO_ID = 0, 1
_SEPARATOR_CONTROLS = re.compile("[\x1c-\x1f]")


class Nist(Baseline):
    """NIST with the information weights of the test set whose references are `refs`.

    A segment's statistics are the information matched at each order, the hypothesis's n-grams
    at each order, and the mean length of its references.
    """

    name = "NIST"

    def __init__(
        self, refs: Iterable[list[str]], *, tokenize: str | None = None, lowercase: bool = True
    ) -> None:
        self._tokenizer_name = tokenizer_name(tokenize, refs)
        self._tokenizer = load_tokenizer(self._tokenizer_name)
        self._lowercase = lowercase
        self._vocabulary = {b"0": _ZERO_ID}
        self._counts = NgramCounts(self._learn(ref) for references in refs for ref in references)

    def statistics(self, refs: Sequence[list[str]], hyps: Sequence[str]) -> NDArray[np.float64]:
        rows = [self._segment_statistics(references, hyp) for references, hyp in zip(refs, hyps, strict=True)]
        return np.array(rows, dtype=np.float64)

    def corpus_score(self, totals: NDArray[np.float64]) -> float:
        numbers: list[float] = totals.tolist()
        information, ngrams, ref_length = numbers[:ORDERS], numbers[ORDERS:-1], numbers[-1]
        if not ngrams[0] or not ref_length:
            return 0.0
        penalty = math.exp(-_BETA * math.log(min(ngrams[0] / ref_length, 1)) ** 2)
        return penalty * sum(bits / max(count, 1) for bits, count in zip(information, ngrams, strict=True))

    def signature(self, nrefs: int | str) -> str:
        case = "lc" if self._lowercase else "mixed"
        return f"nrefs:{nrefs}|case:{case}|tok:{self._tokenizer.signature()}|n:{ORDERS}|version:{__version__}"

    def _segment_statistics(self, references: list[str], hyp: str) -> list[float]:
        hyp_ids, ref_ids = self._ids(hyp), [self._ids(ref) for ref in references]
        allowed = Counter(_ngrams(ref_ids[0]))
        for ids in ref_ids[1:]:
            allowed |= Counter(_ngrams(ids))
        matches = Counter(_ngrams(hyp_ids)) & allowed

        ngrams = list(matches)
        counts = self._counts.of(ngrams + [_context(ngram) for ngram in ngrams]).reshape(2, -1)
        if not counts.all():
            raise ValueError("NIST can score only against the references that its weights come from")
        bits = np.log2(counts[1] / counts[0]) * list(matches.values())
        orders = np.array([len(ngram) - 1 for ngram in ngrams], dtype=np.intp)
        information = np.bincount(orders, weights=bits, minlength=ORDERS)

        totals = [max(len(hyp_ids) - order, 0) for order in range(ORDERS)]
        return [*information.tolist(), *totals, sum(map(len, ref_ids)) / len(ref_ids)]

    def _learn(self, ref: str) -> Iterator[Ngram]:
        vocabulary = self._vocabulary
        ids = [vocabulary.setdefault(token, len(vocabulary) + 1) for token in self._tokens(ref)]
        # The empty n-gram, once for each token, is the context of every single word.
        return chain(repeat((), len(ids)), _ngrams(ids))

    def _ids(self, text: str) -> list[int]:
        return [self._vocabulary.get(token, _UNKNOWN_ID) for token in self._tokens(text)]

    def _tokens(self, text: str) -> list[bytes]:
        text = text.replace("\n", " ")
        if self._tokenizer_name == "13a":
            # Python splits on these four controls and Perl does not. They pass as lone surrogates,
            # which no checked text holds.
            text = _SEPARATOR_CONTROLS.sub(lambda match: chr(0xD800 + ord(match[0])), text)
        spaced = " ".join(self._tokenizer(text.rstrip()).split()).encode(errors="surrogatepass")
        # bytes.lower folds only A to Z, as the script does.
        return (spaced.lower() if self._lowercase else spaced).split()


def _ngrams(ids: list[int]) -> Iterator[Ngram]:
    shifted = [ids[start:] for start in range(ORDERS)]
    return chain.from_iterable(zip(*shifted[:order], strict=False) for order in range(1, ORDERS + 1))


def _context(ngram: Ngram) -> Ngram:
    # Perl reads the string "0" as false, so the script weighs a bigram that starts with it as a unigram.
    return () if ngram[:-1] == (_ZERO_ID,) else ngram[:-1]
