"""What `mbr`, `rerank` and `combine` share: files of candidates, and printing what is chosen."""

import argparse
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby, islice, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from deepbleu.cli import options
from deepbleu.cli.output import Cell, json_text, tsv_table
from deepbleu.textfiles import STDIN, SegmentFile

if TYPE_CHECKING:
    from deepbleu.analysis.choosing import Choice

# Enough translations for full batches, and few enough that output and memory stay prompt and flat.
CHUNK_CANDIDATES = 1000

_NBEST_LINE = re.compile(r"\s*(\d{1,12})\s*\|\|\| ?(.*?) ?(?:\|\|\|.*)?", re.DOTALL)
# More than one, so that a title or a log line above an n-best list is named, and not taken for a candidate.
_TELLING_LINES = 10


class Segment(NamedTuple):
    source: str
    candidates: list[str]


Choose: TypeAlias = "Callable[[list[str], list[list[str]]], list[Choice]]"


def add_options(parser: argparse.ArgumentParser) -> None:
    options.add_format_option(parser, ("text", "jsonl", "tsv"))
    options.add_model_options(parser)


def add_candidate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "candidates",
        metavar="CANDIDATES",
        help="N lines for each segment, or an n-best list of lines like '0 ||| text ||| ...'",
    )
    parser.add_argument(
        "-n",
        "--num-samples",
        "--num_samples",
        type=options.positive_int,
        metavar="N",
        help="candidates for each segment (default: as follows from the number of sources)",
    )
    add_options(parser)


@contextmanager
def open_candidates(
    path: str, source_path: str | None, size: int | None
) -> Iterator[tuple[int, Iterator[Segment]]]:
    """Check the files whole, and yield the number of segments and the segments."""
    if path == source_path == STDIN:
        raise ValueError("stdin is given twice, but can be read only once")
    with ExitStack() as stack:
        sources = stack.enter_context(closing(SegmentFile(source_path))) if source_path else None
        file = stack.enter_context(closing(SegmentFile(path)))
        for each in (file, sources):
            # As one source, such a file would make one group of all the candidates.
            if each and each.count == 1 and "\r" in next(iter(each)):
                raise ValueError(f"{each.name} has CR line ends, and only LF or CRLF ends a line")
        groups: Iterator[list[str]]
        if any(map(_NBEST_LINE.fullmatch, islice(filter(str.strip, file), _TELLING_LINES))):
            count, groups = sum(1 for _ in _numbered_groups(file, size)), _numbered_groups(file, size)
        else:
            size, lines = _group_size(file, sources, size), iter(file)
            count, groups = file.count // size, iter(lambda: list(islice(lines, size)), [])
        if sources and sources.count != count:
            raise ValueError(
                f"{file.name} has candidates for {count} segments but {sources.name} has {sources.count}"
            )
        yield count, map(Segment, sources or repeat(""), groups)


def print_choices(count: int, segments: Iterable[Segment], choose: Choose, form: str) -> None:
    """Print a line for each segment as it is done. `choose` takes sources and their candidates."""
    from deepbleu.progress import progress_bar

    header, line = ["line", "choice", "score", "text"], 0
    with progress_bar(count, "choosing", "segment") as bar:
        for chunk in _chunks(segments):
            choices = choose([each.source for each in chunk], [each.candidates for each in chunk])
            rows: list[list[Cell]] = [
                [line + number, choice.position + 1, choice.score, choice.text]
                for number, choice in enumerate(choices, 1)
            ]
            if form == "tsv":
                text = tsv_table(rows if line else [header, *rows])
            elif form == "jsonl":
                text = "\n".join(json_text(dict(zip(header, row, strict=True)), indent=None) for row in rows)
            else:
                text = "\n".join(choice.text for choice in choices)
            with bar.external_write_mode():
                print(text, flush=True)
            line += len(chunk)
            bar.update(len(chunk))


def _group_size(file: SegmentFile, sources: SegmentFile | None, size: int | None) -> int:
    if size and file.count % size == 0:
        return size
    if size:
        cause = f"which is not {size} for each segment"
    elif not sources:
        raise ValueError(f"say how many lines of {file.name} belong to a segment: give -n N, or the sources")
    elif sources.blank_at_end:
        # They could divide the candidates evenly by chance, into groups of the wrong size.
        raise ValueError(
            f"{sources.name} ends in blank lines: remove them or, if they are segments, give -n N"
        )
    elif file.count % sources.count == 0:
        return file.count // sources.count
    else:
        cause = f"which is not equally many for each of the {sources.count} lines of {sources.name}"
    hint = "; it ends in blank lines, and each of them counts" if file.blank_at_end else ""
    raise ValueError(f"{file.name} has {file.count} lines, {cause}{hint}")


def _numbered_groups(file: SegmentFile, size: int | None) -> Iterator[list[str]]:
    """The candidates of each segment of an n-best list, as Moses and Marian write it."""
    for expected, (segment, members) in enumerate(groupby(_numbered_lines(file), key=itemgetter(0))):
        _, lines, texts = zip(*members, strict=True)
        place = f"{file.name}, line {lines[0]}"
        if segment != expected:
            raise ValueError(f"{place} starts segment {segment}, but {expected} is next: they count from 0")
        if size and len(texts) != size:
            raise ValueError(
                f"{place}: segment {segment} has {len(texts)} candidates, not {size}; leave out -n"
            )
        yield list(texts)


def _numbered_lines(file: SegmentFile) -> Iterator[tuple[int, int, str]]:
    for line, text in enumerate(file, 1):
        if match := _NBEST_LINE.fullmatch(text):
            yield int(match[1]), line, match[2]
        elif text.strip():
            raise ValueError(f"{file.name}, line {line} is not of the form 'NUMBER ||| text', as others are")


def _chunks(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    chunk, size = [], 0
    for segment in segments:
        chunk.append(segment)
        size += len(segment.candidates)
        if size >= CHUNK_CANDIDATES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
