"""Finds a corpus's files and columns, and guards the output, before any work starts."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deepbleu.columns import field_of
from deepbleu.inference.ray.formats import Format, format_of
from deepbleu.paths import user_path
from deepbleu.textfiles import FilePath

_FIELDS = {"ref": "references", "src": "sources", "hyp": "translations", "id": "ids"}


@dataclass(frozen=True)
class Corpus:
    """Files of one format, and the names of their columns. `against` holds the references or the sources."""

    files: list[Path]
    format: Format
    against: str
    hyp: str
    id: str | None
    reference_free: bool


def find_corpus(location: FilePath, columns: Mapping[str, str], reference_free: bool) -> Corpus:
    if unknown := sorted(columns.keys() - _FIELDS.keys()):
        raise ValueError(f"a column can be named for {', '.join(_FIELDS)}, but not for {unknown[0]!r}")
    path = _local_path(location)
    path.stat()
    # Spark and others leave notes such as _SUCCESS beside the data.
    inside = sorted(path.glob("[!._]*")) if path.is_dir() else [path]
    formats = {file: form for file in inside if (form := format_of(file))}
    if len({form.name for form in formats.values()}) != 1:
        raise ValueError(f"{path} must be a .parquet or .jsonl file, or a folder with files of one such kind")
    if folders := [file for file in inside if file.is_dir()]:
        raise ValueError(
            f"{path} holds the folder {folders[0].name}, which would be left out: score each alone"
        )
    files = list(formats)
    names = formats[files[0]].column_names(files)

    def column(field: str) -> str:
        return _column(field, columns.get(field), names, path)

    has_ids = "id" in columns or bool(_matches("id", names))
    against = column("src" if reference_free else "ref")
    return Corpus(
        files, formats[files[0]], against, column("hyp"), column("id") if has_ids else None, reference_free
    )


@contextmanager
def new_output(location: FilePath, corpus: Corpus, overwrite: bool) -> Iterator[Path]:
    """A path to write to, which becomes `location` only if all goes well."""
    path = _local_path(location)
    if (form := format_of(path)) is None or form.name != corpus.format.name:
        raise ValueError(
            f"the output is {corpus.format.name}, as the corpus is: {path} needs the same ending"
        )
    if path.is_dir():
        raise ValueError(f"the output is one file, and {path} is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and any(map(path.samefile, corpus.files)):
        raise ValueError(f"the output {path} is part of the corpus: give another name")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists: give another name, or ask to overwrite it")
    with tempfile.TemporaryDirectory(prefix=".deepbleu-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        if path.exists() and not overwrite:
            handle, spare = tempfile.mkstemp(f"-{path.name}", "new-", path.parent)
            os.close(handle)
            draft.replace(spare)
            raise FileExistsError(f"{path} appeared while the job ran, so the scores are in {spare}")
        draft.replace(path)


def _local_path(location: FilePath) -> Path:
    if "://" in os.fspath(location):
        raise ValueError(f"{location} is an address, not a path: mount the storage, or copy the files")
    return user_path(location).absolute()


def _matches(field: str, names: list[str]) -> list[str]:
    return [name for name in names if field in (field_of(name), name.lower())]


def _column(field: str, given: str | None, names: list[str], path: Path) -> str:
    found = _matches(field, names) if given is None else [name for name in names if name == given]
    if len(found) == 1:
        return found[0]
    advice = f"name it with --column {field}=NAME (in Python, columns={{{field!r}: NAME}})"
    if found:
        raise ValueError(
            f"{path}: {found[0]!r} and {found[1]!r} could both hold the {_FIELDS[field]}: {advice}"
        )
    if field == "ref":
        advice += ", or score against the sources with --reference-free"
    missing = f"of {_FIELDS[field]}" if given is None else repr(given)
    raise ValueError(f"{path} has no column {missing}, only {', '.join(map(repr, names[:20]))}: {advice}")
