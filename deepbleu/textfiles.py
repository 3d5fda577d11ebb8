"""Text files, plain or compressed, and files of one segment per line."""

import bz2
import gzip
import lzma
import os
import sys
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import IO, Any, TypeAlias

from deepbleu.inputs import MAX_CHARACTERS, checked_text

FilePath: TypeAlias = str | os.PathLike[str]

STDIN = "-"

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
# A character takes up to four bytes; a byte-order mark and CRLF take five more.
_MAX_SEGMENT_BYTES = 4 * MAX_CHARACTERS + 5


def display_name(path: FilePath) -> str:
    """What messages and tables call the file."""
    return "stdin" if path == STDIN else os.fspath(path)


def uncompressed_name(path: FilePath) -> PurePath:
    """The file's own name, without its folder and without .gz, .xz or .bz2."""
    name = PurePath(PurePath(display_name(path)).name)
    return name.with_suffix("") if name.suffix.lower() in _OPENERS else name


def read_lines(path: FilePath, *, max_bytes: int = sys.maxsize - 1) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, or of stdin for "-", with their line ends. Only LF ends a line.

    A line of over `max_bytes` is refused without being read to its end.
    """
    name = display_name(path)
    with _open_bytes(path) as stream:
        try:
            for number, raw in enumerate(iter(partial(stream.readline, max_bytes + 1), b""), 1):
                if len(raw) > max_bytes:
                    raise ValueError(
                        f"{name}, line {number} is too long; a segment may have {MAX_CHARACTERS:,} characters"
                    )
                if line := _decoded(raw, name, number):
                    yield line
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise ValueError(f"{name} is damaged, or is not what its name says: {error}") from error


def read_segments(path: FilePath) -> Iterator[str]:
    """Yield the segments of a file with one on each line. A blank line is an empty segment."""
    name = display_name(path)
    for number, line in enumerate(read_lines(path, max_bytes=_MAX_SEGMENT_BYTES), 1):
        segment = line.removesuffix("\n").rstrip("\r")
        yield checked_text(segment, f"{name}, line {number}")


class SegmentFile:
    """A file of segments that is checked whole on opening, and can then be read again and again.

    Nothing is held in memory: stdin and pipes, which can be read only once, go to a temporary file.
    """

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.name = display_name(path)
        self.count = 0
        self.blank_at_end = 0
        self._spool: IO[bytes] | None = None
        with ExitStack() as on_error:
            if not _can_be_reread(path):
                self._spool = on_error.enter_context(tempfile.TemporaryFile())
            for segment in read_segments(path):
                self.count += 1
                self.blank_at_end = 0 if segment.strip() else self.blank_at_end + 1
                if self._spool:
                    self._spool.write(f"{segment}\n".encode())
            if not self.count:
                raise ValueError(f"{self.name} is empty")
            on_error.pop_all()

    def __iter__(self) -> Iterator[str]:
        if self._spool:
            self._spool.seek(0)
            yield from (line[:-1].decode() for line in islice(self._spool, self.count))
            return
        count = 0
        for segment in islice(read_segments(self.path), self.count):
            count += 1
            yield segment
        if count < self.count:
            raise ValueError(f"{self.name} changed while it was being read")

    def close(self) -> None:
        if self._spool:
            self._spool.close()


@contextmanager
def open_aligned(paths: Sequence[FilePath]) -> Iterator[list[SegmentFile]]:
    """Open and check files whose lines belong together, and which must therefore be equally long.

    Blank lines past the end of another file, as editors leave them, are ignored with a warning.
    """
    for index, path in enumerate(paths):
        if path in paths[:index] and not _can_be_reread(path):
            raise ValueError(f"{display_name(path)} is given twice, but can be read only once")
    with ExitStack() as stack:
        files = [stack.enter_context(closing(SegmentFile(path))) for path in paths]
        shortest = min(files, key=lambda file: file.count)
        for file in files:
            if file.count - file.blank_at_end > shortest.count:
                raise ValueError(_length_mismatch(shortest, file))
        for file in files:
            if file.count > shortest.count:
                warnings.warn(
                    f"{file.name} has only blank lines after line {shortest.count}, where {shortest.name}"
                    " ends: they are ignored",
                    stacklevel=1,
                )
                file.count = shortest.count
        yield files


def read_aligned(paths: Sequence[FilePath]) -> list[list[str]]:
    """The segments of each of several equally long files, in memory."""
    with open_aligned(paths) as files:
        return [list(file) for file in files]


def aligned_chunks(files: Sequence[SegmentFile], size: int) -> Iterator[list[list[str]]]:
    """Yield the next `size` segments of each file, until the files end."""
    readers = [iter(file) for file in files]
    for _ in range(0, files[0].count, size):
        yield [list(islice(reader, size)) for reader in readers]


def _can_be_reread(path: FilePath) -> bool:
    return path != STDIN and os.path.isfile(path)


def _open_bytes(path: FilePath) -> AbstractContextManager[IO[bytes]]:
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    stream: IO[bytes] = _OPENERS.get(PurePath(path).suffix.lower(), open)(path, "rb")
    return stream


def _decoded(raw: bytes, name: str, number: int) -> str:
    try:
        line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
    except UnicodeDecodeError as error:
        cause = f"byte 0x{error.object[error.start]:02x}"
    else:
        if "\0" not in line:
            return line
        cause = "a NUL byte, as in UTF-16 or a binary file"
    raise ValueError(f"{name}, line {number} is not UTF-8 text ({cause}): save the file as plain UTF-8")


def _length_mismatch(shorter: SegmentFile, longer: SegmentFile) -> str:
    lines = "1 line" if shorter.count == 1 else f"{shorter.count} lines"
    message = f"{shorter.name} has {lines} but {longer.name} has {longer.count}"
    if shorter.count == 1 and "\r" in next(iter(shorter)):
        return f"{message}: {shorter.name} has CR line ends, and only LF or CRLF ends a line"
    return f"{message}: the files must match line for line"
