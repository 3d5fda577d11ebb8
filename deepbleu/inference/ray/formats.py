"""Corpora in JSON Lines and Parquet, as chunks of rows that travel as bytes.

Ray's own readers infer one type for each column, so a single odd row would end the job or change
its neighbours. These leave the parsing to the actor, one row at a time.
"""

import io
import json
import lzma
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, ClassVar, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec.core import OpenFile
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import infer_compression

from deepbleu.textfiles import uncompressed_name

SCORE_COLUMN = "deepbleu"

Write: TypeAlias = Callable[[bytes], object]

_SAMPLED_LINES = 1000
_ROW_GROUP_BYTES = 64 * 2**20


class Format(ABC):
    name: ClassVar[str]
    unit: ClassVar[str]

    @abstractmethod
    def column_names(self, files: Sequence[Path]) -> list[str]: ...

    @abstractmethod
    def chunks(self, path: Path, size: int) -> Iterator[bytes]:
        """The file's rows, `size` at a time."""

    @abstractmethod
    def unpacked(self, chunk: bytes) -> Any:
        """A chunk's rows, in a form that has a length."""

    @abstractmethod
    def record(self, rows: Any, index: int, names: Sequence[str]) -> Mapping[str, Any] | None:
        """At least these columns of a row, or None for a blank line. A malformed row raises ValueError."""

    @abstractmethod
    def packed(self, rows: Any, scores: Mapping[int, float]) -> bytes:
        """The rows that have a score, each with it."""

    @abstractmethod
    def writer(self, path: Path) -> AbstractContextManager[Write]:
        """A function that appends packed rows to a new file."""


class JsonLines(Format):
    name, unit = "JSON Lines", "line"

    def column_names(self, files: Sequence[Path]) -> list[str]:
        names: dict[str, Any] = {}
        for lines in (self.unpacked(next(self.chunks(path, _SAMPLED_LINES), b"")) for path in files):
            for index in range(len(lines)):
                with suppress(ValueError):
                    names.update(self.record(lines, index, ()) or {})
            if names:
                return list(names)
        raise ValueError(f"{files[0]} is not JSON Lines in UTF-8, which has one whole object on each line")

    def chunks(self, path: Path, size: int) -> Iterator[bytes]:
        with _reading(path), _opened(path, "rb") as file:
            while chunk := b"".join(islice(file, size)):
                yield chunk

    def unpacked(self, chunk: bytes) -> list[bytes]:
        return io.BytesIO(chunk).readlines()

    def record(self, rows: list[bytes], index: int, names: Sequence[str]) -> dict[str, Any] | None:
        text = rows[index].decode("utf-8-sig")
        if not text.strip():
            return None
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"not JSON ({getattr(error, 'msg', error)})") from None
        if not isinstance(record, dict):
            raise ValueError("not a JSON object")
        return record

    def packed(self, rows: list[bytes], scores: Mapping[int, float]) -> bytes:
        records = (json.loads(rows[index]) | {SCORE_COLUMN: score} for index, score in scores.items())
        text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        # A lone surrogate in another column becomes the JSON escape that it came from.
        return text.encode(errors="backslashreplace")

    @contextmanager
    def writer(self, path: Path) -> Iterator[Write]:
        with _opened(path, "wb") as file:
            yield file.write


class Parquet(Format):
    name, unit = "Parquet", "row"

    def column_names(self, files: Sequence[Path]) -> list[str]:
        first = None
        for path in files:
            with _reading(path):
                schema = pq.read_schema(path)
            first = schema if first is None else first
            if not schema.equals(first):
                raise ValueError(f"{path} has other columns, or types of column, than {files[0]}")
        return list(schema.names)

    def chunks(self, path: Path, size: int) -> Iterator[bytes]:
        with _reading(path), pq.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(size):
                yield _serialised(pa.Table.from_batches([batch]))

    def unpacked(self, chunk: bytes) -> pa.Table:
        return pa.ipc.open_stream(chunk).read_all()

    def record(self, rows: pa.Table, index: int, names: Sequence[str]) -> dict[str, Any]:
        return {name: rows[name][index].as_py() for name in names}

    def packed(self, rows: pa.Table, scores: Mapping[int, float]) -> bytes:
        if SCORE_COLUMN in rows.column_names:
            rows = rows.drop_columns(SCORE_COLUMN)
        kept = rows.take(pa.array(list(scores), pa.int64()))
        # What pandas or datasets noted about the columns and the index no longer holds.
        kept = kept.replace_schema_metadata(None)
        return _serialised(kept.append_column(SCORE_COLUMN, pa.array(list(scores.values()), pa.float64())))

    @contextmanager
    def writer(self, path: Path) -> Iterator[Write]:
        with closing(_RowGroups(path)) as groups:
            yield lambda chunk: groups.add(self.unpacked(chunk))


class _RowGroups:
    """Gathers chunks into large row groups, since a Parquet writer holds a note on each group in memory."""

    def __init__(self, path: Path) -> None:
        self._path, self._bytes = path, 0
        self._writer: pq.ParquetWriter | None = None
        self._waiting: list[pa.Table] = []

    def add(self, table: pa.Table) -> None:
        self._writer = self._writer or pq.ParquetWriter(self._path, table.schema)
        if len(table):
            self._waiting.append(table)
            self._bytes += table.nbytes
        if self._bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        if self._writer:
            self._flush()
            self._writer.close()

    def _flush(self) -> None:
        if self._writer and self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._bytes = [], 0


def format_of(path: Path) -> Format | None:
    """The format that the file's name states."""
    if path.suffix.lower() == ".parquet":
        return Parquet()
    return JsonLines() if uncompressed_name(path).suffix.lower() in (".jsonl", ".ndjson", ".json") else None


def _opened(path: Path, mode: str) -> AbstractContextManager[IO[bytes]]:
    file: AbstractContextManager[IO[bytes]] = OpenFile(
        LocalFileSystem(), str(path), mode, compression=infer_compression(path.name)
    )
    return file


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, lzma.LZMAError, zlib.error, pa.ArrowException) as error:
        raise ValueError(f"{path} cannot be read, or is not what its name says: {error}") from None


def _serialised(table: pa.Table) -> bytes:
    stream = io.BytesIO()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue()
