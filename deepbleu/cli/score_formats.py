"""The output formats of `deepbleu-score`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from deepbleu.cli.output import Cell, json_text, text_cell, text_table, tsv_table
from deepbleu.display import display_width, padded, printable


@dataclass
class ScoreFormat(ABC):
    """Prints segment scores as they come, if they are wanted, and then the corpus scores."""

    systems: list[str]
    signatures: dict[str, str]
    line_count: int
    digits: int
    lines_done: int = 0

    def print_segments(self, scores: list[list[list[float]]]) -> None:
        """Print the next lines' scores, which are indexed by line, system and metric."""
        print(self._segments(scores), end="", flush=True)
        self.lines_done += len(scores)

    @abstractmethod
    def print_corpus(self, scores: list[list[float]]) -> None:
        """Print the corpus scores, which are indexed by system and metric."""

    @abstractmethod
    def _segments(self, scores: list[list[list[float]]]) -> str: ...

    @property
    def _segment_header(self) -> list[Cell]:
        return ["line", "system", *self.signatures]

    def _segment_rows(self, scores: list[list[list[float]]], *, header: bool = True) -> Iterator[list[Cell]]:
        if header and not self.lines_done:
            yield self._segment_header
        for line, by_system in enumerate(scores, self.lines_done + 1):
            for system, values in zip(self.systems, by_system, strict=True):
                yield [line, system, *values]

    def _corpus_rows(self, scores: list[list[float]]) -> list[list[Cell]]:
        rows: list[list[Cell]] = [[name, *values] for name, values in zip(self.systems, scores, strict=True)]
        return [["system", *self.signatures], *rows]


class Text(ScoreFormat):
    def print_corpus(self, scores: list[list[float]]) -> None:
        if self.lines_done:
            print()
        if len(scores) == 1:
            rows = zip(self.signatures, scores[0], self.signatures.values(), strict=True)
            print(text_table(list(rows), digits=self.digits))
        else:
            print(text_table(self._corpus_rows(scores), digits=self.digits), end="\n\n")
            print(text_table(list(self.signatures.items())))

    def _segments(self, scores: list[list[list[float]]]) -> str:
        # The widths cannot wait for the last row, so they allow for the widest possible one.
        widths = [
            max(len("line"), len(str(self.line_count))),
            max(display_width(printable(name)) for name in ["system", *self.systems]),
            *(max(len(name), len(text_cell(100.0, self.digits))) for name in self.signatures),
        ]
        return "".join(
            "  ".join(
                padded(text_cell(cell, self.digits), widths[column], right=column != 1)
                for column, cell in enumerate(row)
            )
            + "\n"
            for row in self._segment_rows(scores)
        )


class Tsv(ScoreFormat):
    def print_corpus(self, scores: list[list[float]]) -> None:
        if self.lines_done:  # a TSV file holds one table
            return
        header, *rows = self._corpus_rows(scores)
        header += [f"{name} signature" for name in self.signatures]
        print(tsv_table([header, *([*row, *self.signatures.values()] for row in rows)]))

    def _segments(self, scores: list[list[list[float]]]) -> str:
        return tsv_table(self._segment_rows(scores)) + "\n"


class Json(ScoreFormat):
    """One document, whose list of segments is written piece by piece."""

    def print_corpus(self, scores: list[list[float]]) -> None:
        header, *rows = self._corpus_rows(scores)
        systems = [dict(zip(header, row, strict=True)) for row in rows]
        document = json_text({"systems": systems, "signatures": self.signatures})
        print("\n  ]," + document.removeprefix("{") if self.lines_done else document)

    def _segments(self, scores: list[list[list[float]]]) -> str:
        keys, rows = self._segment_header, self._segment_rows(scores, header=False)
        records = (json_text(dict(zip(keys, row, strict=True)), indent=None) for row in rows)
        opening = ",\n    " if self.lines_done else '{\n  "segments": [\n    '
        return opening + ",\n    ".join(records)


class Bare(ScoreFormat):
    """Numbers alone: a line for each system, or for each segment."""

    def print_corpus(self, scores: list[list[float]]) -> None:
        if not self.lines_done:
            print("".join(map(self._line, scores)), end="")

    def _segments(self, scores: list[list[list[float]]]) -> str:
        return "".join(self._line([value for values in line for value in values]) for line in scores)

    def _line(self, values: list[float]) -> str:
        return "\t".join(text_cell(value, self.digits) for value in values) + "\n"


FORMATS: dict[str, type[ScoreFormat]] = {"text": Text, "json": Json, "tsv": Tsv}
