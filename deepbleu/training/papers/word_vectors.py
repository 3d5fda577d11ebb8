"""The word vectors that a pairwise checkpoint carries: the bundled table, or a user's file."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from deepbleu.models.checkpoint import bundled_table_assets
from deepbleu.models.pairwise_vectors import VECTORS_FILE, WORDS_FILE
from deepbleu.textfiles import read_lines, uncompressed_name
from deepbleu.training.papers.variants import PairwiseVariant

# These files list words from the commonest down, and the largest would add gigabytes to a checkpoint.
MAX_WORDS = 200_000
LARGEST = float(np.finfo(np.float16).max)

# The place in the file, the word, and its vector.
Entry = tuple[str, str, NDArray[np.float32]]


def assets_for(variant: PairwiseVariant) -> dict[str, bytes]:
    return bundled_table_assets() if "table" in dict(variant.vectors) else {}


def file_assets(path: Path) -> dict[str, bytes]:
    """Read text vectors, with word2vec's header or without, or word2vec's binary format from a .bin file."""
    binary = uncompressed_name(path).suffix.lower() == ".bin"
    vectors: dict[str, NDArray[np.float16]] = {}
    for place, word, vector in islice(_binary_entries(path) if binary else _text_entries(path), MAX_WORDS):
        if not (np.abs(vector) <= LARGEST).all():
            raise ValueError(f"{path}, {place}: the numbers must be finite, and within ±{LARGEST:,.0f}")
        vectors.setdefault(word, vector.astype(np.float16))
    if not vectors:
        raise ValueError(f"{path} holds no word vectors")
    return {
        WORDS_FILE: json.dumps(list(vectors)).encode(),
        VECTORS_FILE: safetensors.numpy.save({"vectors": np.stack(list(vectors.values()))}),
    }


def _text_entries(path: Path) -> Iterator[Entry]:
    """Not gensim's reader, which refuses an empty line, names no line, and stretches a lone number."""
    width = 0
    for number, line in enumerate(read_lines(path), 1):
        # Bytes split at ASCII white space alone: some of GloVe's words hold no-break spaces.
        fields = line.encode().split()
        if not fields:
            continue
        if not width and len(fields) == 2 and all(map(bytes.isdigit, fields)):
            width = int(fields[1])  # word2vec's header
            continue
        width = width or max(len(fields) - 1, 1)
        try:
            vector = np.array(fields[1:], dtype=np.float32).reshape(width)
        except ValueError:
            raise ValueError(
                f"{path}, line {number}: expected a word and {width} numbers, separated by spaces, "
                "as in GloVe and word2vec files (a binary word2vec file must be named .bin)"
            ) from None
        yield f"line {number}", fields[0].decode(), vector


def _binary_entries(path: Path) -> Iterator[Entry]:
    from gensim.models import KeyedVectors

    try:
        # Resolved, since gensim would fetch a name that looks like a URL.
        loaded = KeyedVectors.load_word2vec_format(str(path.resolve()), binary=True, limit=MAX_WORDS)
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a binary word2vec file: {error}") from error
    return ((f"word {word!r}", word, loaded.vectors[row]) for word, row in loaded.key_to_index.items())
