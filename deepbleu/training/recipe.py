"""A recipe: everything that decides a training run, as one TOML file."""

import math
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

RECIPE_FOLDER = Path(__file__).parent / "recipes"

Section = TypeVar("Section")


@dataclass(frozen=True)
class Network:
    """The `[network]` table: the pretrained base, and the sizes of what is built on it."""

    base: str
    revision: str | None = None
    terms: str = "terms not stated"
    pieces: int = 150_000
    layers: int = 6
    joint: bool = False
    key_width: int = 384
    value_width: int = 96
    head_width: int = 96
    dropout: float = 0.1
    estimates: bool = False
    by_sentence: bool = False
    language_cost: float = 0.0
    anchor_similarity: float = 0.0
    anchor_characters: float = 0.0
    anchor_digits: float = 0.0
    anchor_mismatch: float = 0.0
    usage_from: str | None = None
    usage_pieces: int = 30_000
    usage_width: int = 64

    def __post_init__(self) -> None:
        if self.joint and (self.estimates or self.usage_from or not self.layers):
            raise ValueError("joint = true needs layers above 0, and takes neither estimates nor usage_from")


@dataclass(frozen=True)
class Estimator:
    """The `[estimator]` table, in place of `[network]`: a model of which only the source head learns."""

    start: str


@dataclass(frozen=True)
class Continuation:
    """The `[continuation]` table, in place of `[network]`: a trained model that goes on learning."""

    start: str


@dataclass(frozen=True)
class Schedule:
    """The `[schedule]` table."""

    seed: int = 1
    batch_tokens: int = 1500
    group_size: int = 6
    head_rate: float = 1e-3
    encoder_rate: float = 6e-5
    frozen_layers: int = 0
    weight_decay: float = 0.01
    pair_weight: float = 2.0
    token_weight: float = 0.5
    synthetic: float = 0.5
    ruinous_odds: float = 1.0
    checks: int = 10
    patience: int = 4
    left_out: list[str] = field(default_factory=list)
    usage_rate: float = 0.0
    length_cost: float = 0.0
    enciphered: float = 0.0


@dataclass(frozen=True)
class Data:
    """One `[[data]]` table: a file of judgments, and how to learn from it."""

    file: str
    passes: float = 1.0
    sources_one_in: int = 1
    penalties: bool = False
    teachers: list[str] = field(default_factory=list)
    teacher_weight: float = 0.0
    paragraphs: float = 0.0
    dev_one_in: int = 0
    checked: bool = True
    terms: str = "not stated"
    stand_ins: float = 0.0
    labelled_by: str | None = None
    splices: float = 0.0
    most_labelled: int = 0
    mock_references: int = 0
    both_ways: float = 0.0

    def __post_init__(self) -> None:
        if self.splices and not self.labelled_by:
            raise ValueError(f"{self.file}: nobody has rated splices, so they need labelled_by")
        if self.mock_references and not self.labelled_by:
            raise ValueError(f"{self.file}: nobody has rated by mock_references, so they need labelled_by")
        if self.most_labelled and not self.labelled_by:
            raise ValueError(f"{self.file}: most_labelled limits a model's work, so it needs labelled_by")
        if self.labelled_by and self.teachers:
            raise ValueError(f"{self.file}: labelled_by replaces every target, so teachers would go unheard")


@dataclass(frozen=True)
class Recipe:
    name: str
    text: str
    network: Network | Estimator | Continuation
    schedule: Schedule
    data: list[Data]

    def __post_init__(self) -> None:
        if self.schedule.length_cost and not any(data.labelled_by for data in self.data):
            raise ValueError("length_cost lowers a model's labels, so it needs labelled_by")
        if any(data.both_ways for data in self.data) and not isinstance(self.network, Estimator):
            raise ValueError("both_ways judges a reference by its source, so it needs an [estimator]")


_STARTS: dict[str, type[Network | Estimator | Continuation]] = {
    "network": Network,
    "estimator": Estimator,
    "continuation": Continuation,
}


def load_recipe(name: str | Path) -> Recipe:
    """Read a TOML file, or the bundled recipe of that name."""
    bundled = {path.stem: path for path in RECIPE_FOLDER.glob("*.toml")}
    path = bundled.get(str(name), Path(name))
    if not path.is_file():
        raise ValueError(f"recipe {name} is neither a file nor one of {', '.join(sorted(bundled))}")
    try:
        text = path.read_text(encoding="utf-8-sig")
        tables = tomllib.loads(text)
        if unknown := tables.keys() - {*_STARTS, "schedule", "data"}:
            raise ValueError(f"unknown table [{min(unknown)}]")
        if not isinstance(tables.get("data"), list):
            raise ValueError("there is no [[data]] table")
        start, *others = [name for name in _STARTS if name in tables] or ["network"]
        if others:
            raise ValueError(f"[{others[0]}] takes the place of [{start}]; give one of them")
        return Recipe(
            path.stem,
            text,
            _section(_STARTS[start], tables.get(start, {})),
            _section(Schedule, tables.get("schedule", {})),
            [_section(Data, table) for table in tables["data"]],
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"recipe {path}: {error}") from error


def _section(kind: type[Section], table: dict[str, Any]) -> Section:
    types: dict[str, Any] = {entry.name: entry.type for entry in fields(kind)}  # type: ignore[arg-type]
    accepted = {float: int | float, list[str]: list}
    for key, value in table.items():
        if key not in types:
            raise ValueError(f"unknown setting {key!r}; this table takes {', '.join(types)}")
        if not isinstance(value, accepted.get(types[key], types[key])):
            raise ValueError(f"{key} = {value!r} has the wrong type")
        if isinstance(value, int | float):
            _check_range(key, value)
    return kind(**table)


def _check_range(key: str, value: float) -> None:
    if not math.isfinite(value):
        raise ValueError(f"{key} = {value!r} must be finite")
    if value < 0:
        raise ValueError(f"{key} = {value!r} must not be negative")
    # Weights are saved at a check, so a run with none would lose its work.
    if key in ("checks", "group_size") and value < 1:
        raise ValueError(f"{key} = {value!r} must be 1 or more")
    if key in ("teacher_weight", "dropout", "enciphered") and value > 1:
        raise ValueError(f"{key} = {value!r} is a share, from 0 to 1")
