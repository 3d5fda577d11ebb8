"""Finds the words that a word could be mistaken for, in the training texts of its language.

The base model holds "March" and "May", or "buy" and "sell", to be nearly the same. Judged translations seldom
confuse them, so the network learns the difference only from text in which a rule has done so.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import regex
import torch
from torch.nn import functional

from deepbleu.models.table import TokenTable
from deepbleu.training.data import Group, grouped

WORD = regex.compile(r"\b[\p{L}\p{M}]{2,}\b")

# Among fewer words, the nearest ones are not near.
_LEAST_WORDS = 300
_NEIGHBOURS_SEARCHED, _NEIGHBOURS_KEPT = 24, 6
# Translators exchange synonyms in at least this share of the segments that have the rarer of the two.
_SYNONYM_SHARE = 0.07
_STEM_LETTERS, _ENDING_LETTERS = 4, 2
# A word in more than this share of the segments is mostly grammar, and matters less.
_COMMON_SHARE = 0.004
_WORDS_AT_ONCE = 2000

Alternatives = Mapping[str, list[str]]


@dataclass(frozen=True)
class Lexicon:
    """One language's words. `shares` says in what share of the references each occurs."""

    shares: Mapping[str, float]
    similar: Alternatives
    forms: Alternatives

    def weight(self, word: str) -> float:
        """How much a mistake in this word is worth learning from, up to 1."""
        return min(1, math.sqrt(_COMMON_SHARE / self.shares[word]))


NO_WORDS = Lexicon({}, {}, {})


def target_language(group: Group) -> str:
    return group.lp.split("-", 1)[-1]


def lexicons(groups: Iterable[Group], table: TokenTable) -> dict[str, Lexicon]:
    """A lexicon for each target language that has enough text."""
    found = {}
    for members in grouped(groups, target_language):
        refs = {group.ref for group in members}
        counts = Counter(word for ref in refs for word in set(WORD.findall(ref)))
        # Sorted, since the order of a set differs between the processes of one run.
        words = sorted(word for word, count in counts.items() if count > 1)
        # A word of several pieces lies near those that are spelt like it, whatever they mean.
        pieces = {word: ids[0] for word in words if len(ids := table.tokenizer.encode(word)) == 1}
        if len(pieces) >= _LEAST_WORDS:
            similar = _without_synonyms(_neighbours(pieces, table), members, counts)
            shares = {word: counts[word] / len(refs) for word in words}
            found[target_language(members[0])] = Lexicon(shares, similar, _forms(words))
    return found


def _neighbours(pieces: Mapping[str, int], table: TokenTable) -> Alternatives:
    """The nearest words in the table that have another stem, and a capital only if this one has."""
    words = list(pieces)
    vectors = functional.normalize(table.centred(torch.tensor(list(pieces.values()))), dim=-1)
    # What all words of a language share says nothing of their meaning.
    vectors = functional.normalize(vectors - vectors.mean(0), dim=-1)
    nearest = [
        (part @ vectors.T).topk(1 + _NEIGHBOURS_SEARCHED).indices for part in vectors.split(_WORDS_AT_ONCE)
    ]
    return {
        word: [
            other
            for other in map(words.__getitem__, places)
            if other[:_STEM_LETTERS].lower() != word[:_STEM_LETTERS].lower()
            and other[0].isupper() == word[0].isupper()
        ]
        for word, places in zip(words, torch.cat(nearest).tolist(), strict=True)
    }


def _without_synonyms(neighbours: Alternatives, groups: list[Group], counts: Counter[str]) -> Alternatives:
    """Synonyms are neighbours too. They show as one word in a reference and the other in a translation."""
    exchanges: Counter[frozenset[str]] = Counter()
    for group in groups:
        ref_words = set(WORD.findall(group.ref))
        hyps = [set(WORD.findall(candidate.text)) for candidate in group.candidates]
        exchanges.update(
            {
                frozenset((word, other))
                for hyp_words in hyps
                for word in ref_words - hyp_words
                for other in hyp_words.intersection(neighbours.get(word, ())) - ref_words
            }
        )
    return {
        word: [
            other
            for other in others
            if exchanges[frozenset((word, other))] < _SYNONYM_SHARE * min(counts[word], counts[other])
        ][:_NEIGHBOURS_KEPT]
        for word, others in neighbours.items()
    }


def _forms(words: list[str]) -> Alternatives:
    """The words that differ from each in their endings alone."""
    by_stem = defaultdict(list)
    for word in words:
        for length in range(max(_STEM_LETTERS, len(word) - _ENDING_LETTERS), len(word) + 1):
            by_stem[word[:length]].append(word)
    forms: dict[str, set[str]] = defaultdict(set)
    for relatives in by_stem.values():
        for word in relatives:
            # Two right spellings, as of "colour" or "organise", mostly end in the same letter.
            forms[word].update(other for other in relatives if other[-1] != word[-1])
    return {word: sorted(others) for word, others in forms.items()}
