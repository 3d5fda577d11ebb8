"""Rewrites texts word for word in a script that the judged translations lack.

The encoder hardly tells one sentence in such a script from another, and training on other languages blurs
them further. From enciphered pairs the network learns to go by the words that they share.
"""

from functools import lru_cache
from random import Random
from typing import NamedTuple

import regex

from deepbleu.models.table import TokenTable

SCRIPTS = ["Armenian", "Ethiopic", "Georgian", "Greek", "Hebrew", "Khmer", "Myanmar", "Sinhala", "Thai"]

_WORD = regex.compile(r"\p{Han}{1,2}|\p{L}[\p{L}\p{M}]*")
_WORD_START = "▁"


class Pieces(NamedTuple):
    """A vocabulary's pieces in one script: those that begin a word, and those that go on with one."""

    starts: list[str]
    endings: list[str]


@lru_cache(maxsize=1)
def pieces_by_script(table: TokenTable) -> list[Pieces]:
    """For each of `SCRIPTS` that the vocabulary can write."""
    vocabulary = "\n".join(table.tokenizer.id_to_piece(list(range(len(table.tokenizer)))))
    found = [
        Pieces(*(regex.findall(rf"(?m)^{mark}(\p{{{script}}}+)$", vocabulary) for mark in (_WORD_START, "")))
        for script in SCRIPTS
    ]
    return [pieces for pieces in found if all(pieces)]


def enciphered(texts: list[str], pieces: Pieces, rng: Random) -> list[str]:
    """The texts, with each word replaced by the same made-up one wherever it stands."""
    cipher: dict[str, str] = {}

    def made_up(match: "regex.Match[str]") -> str:
        word = match[0].lower()
        if word not in cipher:
            # A longer word gets more pieces, as it would in a real language.
            endings = [_drawn(pieces.endings, rng) for _ in range(min(len(word) // 3, 3))]
            cipher[word] = "".join([_drawn(pieces.starts, rng), *endings])
        return cipher[word]

    return [_WORD.sub(made_up, text) for text in texts]


def _drawn(pieces: list[str], rng: Random) -> str:
    """By Zipf's law (the commonest come first), so that unrelated words share pieces, as real ones do."""
    return pieces[int((len(pieces) + 1) ** rng.random()) - 1]
