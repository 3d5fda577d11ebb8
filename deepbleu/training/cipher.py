"""Rewrites texts word for word in a script that the judged translations lack.

The encoder hardly tells one sentence in such a script from another, and training on other languages blurs
them further. From enciphered pairs the network learns to go by the words that they share.
"""

from functools import lru_cache
from random import Random

import regex

from deepbleu.models.respelling import Pieces, pieces_in
from deepbleu.models.table import TokenTable

SCRIPTS = ["Armenian", "Ethiopic", "Georgian", "Greek", "Hebrew", "Khmer", "Myanmar", "Sinhala", "Thai"]

_WORD = regex.compile(r"\p{Han}{1,2}|\p{L}[\p{L}\p{M}]*")


@lru_cache(maxsize=1)
def pieces_by_script(table: TokenTable) -> list[Pieces]:
    """For each of `SCRIPTS` that the vocabulary can write."""
    return [pieces for pieces in pieces_in(table.tokenizer, SCRIPTS) if all(pieces)]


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
