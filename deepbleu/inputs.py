"""The checks that every metric makes on its arguments, once, at the public boundary."""

from collections.abc import Iterable, Mapping, Set
from typing import TypeAlias

MAX_CHARACTERS = 50_000

Texts: TypeAlias = str | Iterable[str]
References: TypeAlias = str | Iterable[str | Iterable[str | None]]

_LAYOUT = "refs[i] is the reference, or the list of references, for hypothesis i"


def checked_text(text: object, place: str) -> str:
    """Return `text` if it is one segment that can be scored. Errors start with `place`."""
    if not isinstance(text, str):
        raise TypeError(f"{place} must be a string, not {_kind(text)}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{place} has {len(text):,} characters; a segment may have {MAX_CHARACTERS:,}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"{place} is not valid Unicode: a lone surrogate at offset {error.start}") from None
    return text


def checked_texts(texts: Texts, name: str) -> list[str]:
    """Return the argument called `name` as a list of segments. A bare string is one segment."""
    return [checked_text(text, f"{name}[{index}]") for index, text in enumerate(_listed(texts, name))]


def checked_pairs(refs: References, hyps: Texts, *, name: str = "hyps") -> tuple[list[list[str]], list[str]]:
    """Return each segment's references, without those that are None, and the hypotheses.

    Errors call the second argument `name`.
    """
    hypotheses = checked_texts(hyps, name)
    entries = _listed(refs, "refs")
    if len(entries) != len(hypotheses):
        raise ValueError(_count_mismatch(entries, len(hypotheses), name))
    if not hypotheses:
        raise ValueError(f"nothing to score: refs and {name} are empty")
    return [_checked_references(entry, f"refs[{index}]") for index, entry in enumerate(entries)], hypotheses


def reference_count(refs: Iterable[list[str]]) -> int | str:
    """The number of references per segment as a signature states it: "var" if it varies."""
    counts = set(map(len, refs))
    return counts.pop() if len(counts) == 1 else "var"


def _checked_references(entry: object, place: str) -> list[str]:
    if isinstance(entry, str):
        return [checked_text(entry, place)]
    # The order of one segment's references does not matter, so a set will do here.
    texts = list(entry) if isinstance(entry, Set) else _listed(entry, place)
    present = [checked_text(text, f"{place}[{i}]") for i, text in enumerate(texts) if text is not None]
    if not present:
        raise ValueError(f"{place} holds no reference")
    return present


def _listed(items: object, name: str) -> list[object]:
    if isinstance(items, str):
        return [items]
    # These iterate, but over bytes, keys, column names or in no fixed order: never over aligned segments.
    misleading = isinstance(items, bytes | bytearray | Mapping | Set) or hasattr(items, "columns")
    if misleading or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a string or a list of strings, not {_kind(items)}")
    return list(items)


def _count_mismatch(entries: list[object], count: int, name: str) -> str:
    message = f"refs has {len(entries)} segments but {name} has {count}: {_LAYOUT}"
    streams = (not isinstance(e, str) and hasattr(e, "__len__") and len(e) == count for e in entries)
    if entries and all(streams):
        message += (
            f". Expected shape {count} x {len(entries)}, got {len(entries)} x {count};"
            " for sacreBLEU's layout, one list per reference set, pass list(zip(*refs))"
        )
    return message


def _kind(value: object) -> str:
    return "None" if value is None else type(value).__name__
