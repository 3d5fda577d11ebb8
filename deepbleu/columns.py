"""What the columns of a file of judgments are called, and how their values are written."""

import math
import re
from collections.abc import Sequence
from typing import Any

# Each field's names, as they are once letter case, spaces and punctuation are set aside.
_NAMES = {
    "ref": "reference referencetext referencetranslation",
    "hyp": "hypothesis mt translation machinetranslation mtoutput systemoutput output candidate prediction",
    "score": "rating humanscore humanrating",
    "src": "source sourcetext",
    "lp": "langpair languagepair",
    "system": "sys systemname systemid",
    "seg": "segid segmentid",
    "rank": "",
    "judge": "annotator rater",
    "ranking": "rankingid",
    "good": "better goodtranslation",
    "bad": "worse incorrecttranslation",
    "phenomenon": "phenomena",
    "hyps": "hypotheses translations",
    "ranks": "",
    "systems": "",
    "human": "",
    "split": "",
    "spans": "",
    "peers": "",
}
_FIELDS = {name: field for field, others in _NAMES.items() for name in (field, *others.split())}

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def field_of(column: str) -> str | None:
    """The field that a column of this name holds, if any. `Translation 2` holds "hyp2"."""
    name = re.sub(r"[\W_]", "", column).lower()
    stem = name.rstrip("0123456789")
    field = _FIELDS.get(stem)
    if stem == name:
        return field
    return field + name[len(stem) :] if field in ("hyp", "rank", "system") else None


def positions(columns: Sequence[str]) -> dict[str, int]:
    """Where among `columns` each field stands."""
    found: dict[str, int] = {}
    for index, column in enumerate(columns):
        if (field := field_of(column)) and found.setdefault(field, index) != index:
            raise ValueError(
                f"the columns {columns[found[field]]!r} and {column!r} could both be {field}: rename one"
            )
    return found


def label(value: Any, field: str) -> str:
    """A name or an id, which JSON may give as a number."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, (list, dict)):
        raise ValueError(f"{field} must be a name or a number, not {shown(value)}")
    return "" if value is None else str(value)


def flag(value: Any, field: str) -> bool:
    if (answer := _FLAGS.get(label(value, field).lower())) is None:
        raise ValueError(f"{field} must be true or false, not {shown(value)}")
    return answer


def shown(value: Any) -> str:
    """A value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


class NumberReader:
    """Reads one file's numbers, which may have a decimal comma.

    1,234 may also be a thousand and more, unless another number of the file, such as 0,5, settles it.
    """

    def __init__(self) -> None:
        self._first_doubt: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def read(self, value: Any, field: str, line: int) -> float:
        if value is None or value == "":
            raise ValueError(f"the {field} is missing")
        plain = type(value) is float or (type(value) is int and abs(value) < 1e300)
        number = float(value) if plain else self._parsed(str(value), line)
        if not math.isfinite(number):
            raise ValueError(f"the {field} must be a number, not {shown(value)}")
        return number

    def doubt(self) -> tuple[int, str] | None:
        """The line and text of the first number that could be read in two ways."""
        return None if self._comma_is_decimal else self._first_doubt

    def _parsed(self, text: str, line: int) -> float:
        digits = text.strip().replace("\N{MINUS SIGN}", "-")
        divisor = 100 if digits.endswith("%") else 1
        digits = digits.removesuffix("%").rstrip()
        if not _NUMBER.fullmatch(digits):
            return math.nan
        if _THOUSANDS.fullmatch(digits):
            self._first_doubt = self._first_doubt or (line, text)
        elif "," in digits:
            self._comma_is_decimal = True
        return float(digits.replace(",", ".")) / divisor
