"""Seeded rules that spoil a translation, or change it harmlessly.

Judged translations hold few gross or tiny-but-critical errors, so a model trained on them alone
overlooks a changed number and is kind to text in the wrong language.
"""

import string
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import regex

from deepbleu.training.data import Group

# A word with the space after it; in unspaced scripts, two characters.
WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}\s*|[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+\s*"
)
_NUMBER = regex.compile(r"[0-9]+")
_NAME = regex.compile(r"(?<=\p{Ll},? )\p{Lu}\p{Ll}{2,}")
_LONG_WORD = regex.compile(r"\b\p{Ll}{5,}\b|\p{Han}{2}")
_NEGATION = regex.compile(
    r"\b(?:not|never|no|nicht|nie|не|pas|non|não|nu|ei|değil|नहीं) |(?<=\b(?:do|does|did|is|are|was|were"
    r"|has|have|had|could|should|would))n['’]t|\bk(?=ein)|[不没]"
)
_NEGATABLE = {
    "not ": regex.compile(r"(?<=\b(?:is|are|was|were|will|has|have|had|should|would|could|must) )(?!not)"),
    "nicht ": regex.compile(r"(?<=\b(?:ist|sind|wird|werden|wurde|kann|können|muss|soll) )(?!nicht)"),
    "не ": regex.compile(r"(?<!не )\b(?=(?:был[аио]?|будет|может|должен|является)\b)"),
    "不": regex.compile(r"(?<!不)(?=[是会能])"),
}
_EQUIVALENTS = [
    *((f"{verb} not", f"{verb}n't") for verb in ("do", "does", "did", "is", "are", "was", "has", "have")),
    ("will not", "won't"),
    ("cannot", "can't"),
    ("it is ", "it's "),
    ("It is ", "It's "),
    ("I am ", "I'm "),
    ("they are ", "they're "),
    ("we are ", "we're "),
    (" percent", "%"),
    (" Prozent", " %"),
    ("'", "’"),
    (" - ", " – "),
    *((f" {digit} ", f" {word} ") for digit, word in ((2, "two"), (3, "three"), (4, "four"), (5, "five"))),
]


class Material(NamedTuple):
    """What a rule works with. `stranger` is another segment in the same languages."""

    text: str
    group: Group
    stranger: Group
    rng: Random


def _replace_one(pattern: "regex.Pattern[str]", material: Material, new: Callable[[str], str]) -> str:
    matches = list(pattern.finditer(material.text))
    if not matches:
        return material.text
    match = material.rng.choice(matches)
    return material.text[: match.start()] + new(match[0]) + material.text[match.end() :]


def _borrow(pattern: "regex.Pattern[str]", material: Material) -> str:
    offered = pattern.findall(material.stranger.ref)
    return _replace_one(pattern, material, lambda old: material.rng.choice(offered or [old]))


def _around_phrase(text: str, rng: Random) -> tuple[str, str, str]:
    """The text as what comes before a random phrase, the phrase, and the rest."""
    words = WORD.findall(text)
    size = max(1, round(len(words) * rng.uniform(0.12, 0.45)))
    start = rng.randint(0, max(0, len(words) - size))
    return "".join(words[:start]), "".join(words[start : start + size]), "".join(words[start + size :])


def change_number(material: Material) -> str:
    def other(number: str) -> str:
        place, digit = material.rng.randrange(len(number)), material.rng.choice(string.digits[1:])
        changed = number[:place] + digit + number[place + 1 :]
        return material.rng.choice([changed, changed, number + "0"])

    return _replace_one(_NUMBER, material, other)


def change_name(material: Material) -> str:
    return _borrow(_NAME, material)


def change_word(material: Material) -> str:
    return _borrow(_LONG_WORD, material)


def drop_negation(material: Material) -> str:
    return _replace_one(_NEGATION, material, lambda _: "")


def add_negation(material: Material) -> str:
    for word, place in _NEGATABLE.items():
        if place.search(material.text):
            return _replace_one(place, material, word.__add__)
    return material.text


def drop_word(material: Material) -> str:
    return _replace_one(_LONG_WORD, material, lambda _: "").replace("  ", " ")


def drop_phrase(material: Material) -> str:
    before, _, after = _around_phrase(material.text, material.rng)
    return before + after


def add_phrase(material: Material) -> str:
    before, phrase, after = _around_phrase(material.text, material.rng)
    added = _around_phrase(material.stranger.ref, material.rng)[1]
    return f"{(before + phrase).rstrip()} {added.rstrip()} {after}"


def repeat_phrase(material: Material) -> str:
    before, phrase, after = _around_phrase(material.text, material.rng)
    return before + (phrase.rstrip() + " ") * material.rng.choice([2, 2, 3, 4]) + after


def swap_words(material: Material) -> str:
    words = material.text.split()
    if len(words) > 3:
        first, second = material.rng.sample(range(len(words) - 1), 2)
        words[first], words[second] = words[second], words[first]
    return " ".join(words)


def misspell(material: Material) -> str:
    def typo(word: str) -> str:
        place = material.rng.randrange(1, len(word))
        return (
            word[: place - 1] + material.rng.choice(["", word[place]]) + word[place - 1] + word[place + 1 :]
        )

    return _replace_one(_LONG_WORD, material, typo)


def mispunctuate(material: Material) -> str:
    text = material.text
    return material.rng.choice(
        [text.lower(), text.rstrip(".!?。"), regex.sub(r"(?<=\w)([.,]\B)", r" \1", text)]
    )


def leave_phrase_untranslated(material: Material) -> str:
    before, _, after = _around_phrase(material.text, material.rng)
    return f"{before}{_around_phrase(material.group.src, material.rng)[1].rstrip()} {after}"


def shuffle(material: Material) -> str:
    words = WORD.findall(material.text + " ")
    return "".join(material.rng.sample(words, len(words))) if len(words) > 5 else material.text


def keep_a_fragment(material: Material) -> str:
    words = WORD.findall(material.text)
    return "".join(words[: material.rng.randint(1, len(words) // 4)]) if len(words) > 7 else material.text


def copy_source(material: Material) -> str:
    return material.group.src


def change_topic(material: Material) -> str:
    return material.stranger.ref


def babble(material: Material) -> str:
    letters = material.rng.choice([string.ascii_lowercase, "".join(material.stranger.ref.split())])
    count = material.rng.randint(1, len(WORD.findall(material.text)))
    return " ".join(
        "".join(material.rng.choices(letters, k=material.rng.randint(2, 7))) for _ in range(count)
    )


def respell(material: Material) -> str:
    swaps = [swap for pair in _EQUIVALENTS for swap in (pair, pair[::-1]) if swap[0] in material.text]
    return material.text.replace(*material.rng.choice(swaps)) if swaps else material.text


class Rule(NamedTuple):
    """`cost` is how far the target falls. A ruinous rule sets it to minus the cost, whatever it was."""

    apply: Callable[[Material], str]
    cost: float
    odds: float
    ruinous: bool = False


OTHER_TOPIC_COST = 5.5

RULES = [
    Rule(change_number, 1.8, 5),
    Rule(change_name, 1.5, 2),
    Rule(change_word, 1.2, 2),
    Rule(drop_negation, 2.0, 8),
    Rule(add_negation, 2.0, 2),
    Rule(drop_word, 0.8, 1),
    Rule(drop_phrase, 1.6, 1.5),
    Rule(add_phrase, 1.4, 1),
    Rule(repeat_phrase, 1.3, 0.7),
    Rule(swap_words, 1.0, 1),
    Rule(misspell, 0.6, 0.7),
    Rule(mispunctuate, 0.3, 0.7),
    Rule(leave_phrase_untranslated, 2.0, 0.6),
    Rule(shuffle, 3.5, 0.4, ruinous=True),
    Rule(keep_a_fragment, 4.0, 0.4, ruinous=True),
    Rule(copy_source, 5.0, 1.2, ruinous=True),
    Rule(change_topic, OTHER_TOPIC_COST, 1, ruinous=True),
    Rule(babble, 6.0, 0.4, ruinous=True),
    Rule(respell, 0.0, 2),
]


def alter(material: Material, ruinous_odds: float) -> tuple[str, Rule] | None:
    """The text as changed by a random rule among those that apply to it."""
    odds = [rule.odds * (ruinous_odds if rule.ruinous else 1) for rule in RULES]
    for rule in material.rng.choices(RULES, odds, k=10):
        text = rule.apply(material).strip()
        if text and text not in (material.text, material.group.ref):
            return text, rule
    return None
