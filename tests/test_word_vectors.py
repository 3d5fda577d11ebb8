"""Reading users' GloVe and word2vec files."""

import gzip
import struct

import pytest

from deepbleu.models.pairwise_vectors import FileVectors
from deepbleu.training.papers.word_vectors import file_assets

GLOVE = "the 0.5 -1\ncafé 2 0.25\n.\xa0. 3 4\n"
EXPECTED = {"the": [0.5, -1], "café": [2, 0.25], ".\xa0.": [3, 4]}


def read(path, content):
    path.write_bytes(content)
    source = FileVectors(file_assets(path))
    return {word: source.vectors[row].tolist() for word, row in source.rows.items()}


@pytest.mark.parametrize(
    "text",
    [
        GLOVE,
        "3 2\n" + GLOVE.replace("\n", " \n"),
        "\ufeff3 2\r\n" + GLOVE.replace("\n", "\r\n"),
        "\n" + GLOVE.replace(" ", "\t") + "\n\n",
        GLOVE + "the 9 9",
    ],
    ids=["glove", "word2vec", "windows", "tabs and empty lines", "a word twice"],
)
def test_text_files(tmp_path, text):
    assert read(tmp_path / "vectors.txt", text.encode()) == EXPECTED
    assert read(tmp_path / "vectors.txt.gz", gzip.compress(text.encode())) == EXPECTED


def test_binary_files(tmp_path):
    pytest.importorskip("gensim")
    content = b"3 2\n" + b"".join(
        word.encode() + b" " + struct.pack("<2f", *vector) + b"\n" for word, vector in EXPECTED.items()
    )
    assert read(tmp_path / "vectors.bin", content) == EXPECTED
    with pytest.raises(ValueError, match="cut.bin is not a binary word2vec file"):
        read(tmp_path / "cut.bin", content[:-6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GLOVE + "dog 1\n", "line 4: expected a word and 2 numbers"),
        (GLOVE + "dog 1,5 2\n", "line 4: expected a word and 2 numbers"),
        (GLOVE + "dog 1 nan\n", "line 4: the numbers must be finite"),
        ("the,0.5,-1\n", "line 1: .* separated by spaces"),
        ("3 2\n", "holds no word vectors"),
    ],
)
def test_bad_files_are_named_by_line(tmp_path, text, message):
    with pytest.raises(ValueError, match=f"vectors.txt.*{message}"):
        read(tmp_path / "vectors.txt", text.encode())
