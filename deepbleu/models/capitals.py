"""Gives text in capitals, such as subtitles and warnings, its ordinary letter case.

The vocabulary cuts a word in capitals into scraps of a letter or two, which match those of any other word.
"""

import math

import regex
from sentencepiece import SentencePieceProcessor

_CAPITAL, _LETTER = regex.compile(r"\p{Lu}"), regex.compile(r"\p{L}")
_SEVERAL_CAPITALS = regex.compile(r"\p{Lu}{3}")
_GAP_AND_WORD = regex.compile(r"\G(\P{L}*+)([\p{L}\p{M}]+(?:['’]\p{L}+)?)")
_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}")
# Fewer may be one acronym.
_FEWEST_CAPITALS = 6
# Of all letters. It leaves room for units and ß, but not for a sentence that is merely rich in acronyms.
_LEAST_SHARE = 0.75


def in_capitals(text: str) -> bool:
    # Most texts are spared the counting.
    capitals = len(_CAPITAL.findall(text)) if _SEVERAL_CAPITALS.search(text) else 0
    return capitals >= _FEWEST_CAPITALS and capitals >= _LEAST_SHARE * len(_LETTER.findall(text))


def as_read(ref: str, hyp: str, tokenizer: SentencePieceProcessor) -> tuple[str, str]:
    """A pair as the network reads it. Capitals that the reference lacks stay, since they are a fault."""
    return (recased(ref, tokenizer), recased(hyp, tokenizer)) if in_capitals(ref) else (ref, hyp)


def recased(text: str, tokenizer: SentencePieceProcessor) -> str:
    """Each word in capitals as the vocabulary finds it likeliest, so that names and acronyms keep theirs.

    Every character stays in its place, so offsets hold for both texts.
    """

    def likelihood(word: str) -> float:
        ids = tokenizer.encode(word)
        return -math.inf if tokenizer.unk_id() in ids else float(sum(map(tokenizer.get_score, ids)))

    def likeliest(match: "regex.Match[str]") -> str:
        gap, word = map(str, match.groups())
        if word[1:] == word[1:].lower() and not word.isupper():
            return gap + word
        # İ is the one letter whose small form is two characters. Beside it, Turkish has a dotless i.
        smalls = [word.replace("İ", "i").replace("I", i).lower() for i in "iı"]
        forms = [*(word[0] + small[1:] for small in smalls), word]
        opens_sentence = match.start() == 0 or _FULL_STOP.search(gap)
        return gap + max(forms if opens_sentence else smalls + forms, key=likelihood)

    return str(_GAP_AND_WORD.sub(likeliest, text))
