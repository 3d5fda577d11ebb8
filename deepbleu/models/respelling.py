"""Respells what a vocabulary lacks, such as Tibetan or a rare emoji, in pieces that it has.

SentencePiece has one token for all of that, so any two such texts would look like copies. A piece that is
chosen by a hash of the letters means nothing, but it matches just where the letters do.
"""

import zlib
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import regex
from sentencepiece import SentencePieceProcessor

_WORD_START = "▁"
# Letters become pieces of a script in which training enciphers texts; the others do about as well. A symbol
# becomes another symbol, since a word in a strange script would count against a sound translation.
_SCRIPT, _SYMBOLS = "Sinhala", "Other_Symbol"
_SYMBOL = regex.compile(rf"\p{{{_SYMBOLS}}}")
# XLM-R has a few single letters of these scripts, which would match anywhere in another text.
_SCANT_SCRIPTS = ["Canadian_Aboriginal", "Cham", "Mongolian", "Nko", "Syriac", "Tibetan"]
_SCANT = regex.compile("[" + "".join(rf"\p{{{script}}}" for script in _SCANT_SCRIPTS) + "]")
# Three letters are about a piece's length, and let the forms of a word share their stem. Tibetan has a dot
# after every syllable, which as a token of its own would make half of any two texts match.
_CHUNK = regex.compile(r"[\p{L}\p{M}]{1,3}\p{P}*|.", regex.DOTALL)


class Pieces(NamedTuple):
    """A vocabulary's pieces in one script: those that begin a word, and those that go on with one."""

    starts: list[str]
    endings: list[str]


class Token(NamedTuple):
    """An id, and the characters of the text that it covers."""

    id: int
    start: int
    end: int


def pieces_in(tokenizer: SentencePieceProcessor, scripts: list[str]) -> list[Pieces]:
    """For each script, or other Unicode property. The commonest pieces come first."""
    vocabulary = "\n".join(tokenizer.id_to_piece(list(range(len(tokenizer)))))
    # The mark of a word's start is itself a symbol.
    letters = [rf"((?:(?!{_WORD_START})\p{{{script}}})+)" for script in scripts]
    return [
        Pieces(*(regex.findall(rf"(?m)^{mark}{pattern}$", vocabulary) for mark in (_WORD_START, "")))
        for pattern in letters
    ]


class Respeller:
    def __init__(self, tokenizer: SentencePieceProcessor) -> None:
        self.tokenizer = tokenizer

    def changes(self, text: str, ids: list[int]) -> bool:
        """Whether `tokens` can differ from the tokeniser's own `ids`, which are quicker to get."""
        return self.tokenizer.unk_id() in ids or _SCANT.search(text) is not None

    def tokens(self, text: str) -> list[Token]:
        """None of them is the unknown token, unless the vocabulary has no pieces to put in its place."""
        split = self.tokenizer.encode_as_offset_mapping(text)
        space = self.tokenizer.piece_to_id(_WORD_START)
        spelt = zip(split["ids"], split["pieces"], split["offsets"], strict=True)
        tokens: list[Token] = []
        for lacking, run in groupby(spelt, lambda token: self._lacking(token[0], token[1])):
            ids, pieces, offsets = zip(*run, strict=True)
            if not lacking:
                tokens += (Token(piece_id, *span) for piece_id, span in zip(ids, offsets, strict=True))
                continue
            start, end = offsets[0][0], offsets[-1][1]
            letters, symbols = self._spare_pieces
            for chunk in _CHUNK.finditer("".join(pieces)):
                # Pieces are in Unicode's compatibility form, which may be longer than the text's own.
                first, last = (min(start + offset, end) for offset in chunk.span())
                if _SYMBOL.match(chunk[0]):
                    chosen = self._hashed(chunk[0], symbols.endings)
                elif tokens and tokens[-1].id == space and letters.starts:
                    chosen, first = self._hashed(chunk[0], letters.starts, _WORD_START), tokens.pop().start
                else:
                    chosen = self._hashed(chunk[0], letters.endings)
                tokens.append(Token(chosen, first, last))
        return tokens

    def _lacking(self, piece_id: int, piece: str) -> bool:
        return piece_id == self.tokenizer.unk_id() or (
            bool(_SCANT.match(piece)) and piece in self._stray_letters
        )

    def _hashed(self, chunk: str, choices: list[str], mark: str = "") -> int:
        if not choices:
            return int(self.tokenizer.unk_id())
        place = zlib.crc32(chunk.casefold().encode()) % len(choices)
        return int(self.tokenizer.piece_to_id(mark + choices[place]))

    @cached_property
    def _spare_pieces(self) -> list[Pieces]:
        """Searching the vocabulary takes a moment, which most jobs are spared."""
        return pieces_in(self.tokenizer, [_SCRIPT, _SYMBOLS])

    @cached_property
    def _stray_letters(self) -> set[str]:
        """Another vocabulary may have whole words in a scant script, and then it keeps its letters too."""
        scripts = pieces_in(self.tokenizer, _SCANT_SCRIPTS)
        return {piece for starts, endings in scripts if not starts for piece in endings}
