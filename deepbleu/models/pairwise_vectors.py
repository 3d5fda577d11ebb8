"""The pairwise network's sentence vectors: means of word vectors, or of a parser's states."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from deepbleu.baselines.tokenizers import DEFAULT_TOKENIZER, load_tokenizer
from deepbleu.models.table import TokenTable

SPACY_PIPELINE = "en_core_web_md"
WORDS_FILE, VECTORS_FILE = "words.json", "vectors.safetensors"


class VectorSource(Protocol):
    width: int

    def __init__(self, assets: dict[str, bytes]) -> None: ...

    def token_vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """For each text, a matrix with a row per token that has a vector."""


class TableVectors:
    """The bundled embedding table, which needs no extra."""

    def __init__(self, assets: dict[str, bytes]) -> None:
        self.table = TokenTable(assets)
        self.width = self.table.width

    def token_vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [
            self.table(torch.tensor(ids, device="cpu"))[1:-1].numpy() for ids in self.table.tokenize(texts)
        ]


class FileVectors:
    """Vectors from a GloVe or word2vec file, which the checkpoint carries."""

    def __init__(self, assets: dict[str, bytes]) -> None:
        self.rows = {word: row for row, word in enumerate(json.loads(assets[WORDS_FILE]))}
        self.vectors = safetensors.numpy.load(assets[VECTORS_FILE])["vectors"]
        self.width = self.vectors.shape[1]

    def token_vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [self.vectors[self._rows_of(text)].astype(np.float32) for text in texts]

    def _rows_of(self, text: str) -> list[int]:
        # Some files are cased and some are not.
        words = load_tokenizer(DEFAULT_TOKENIZER)(text).split()
        rows = (self.rows.get(word, self.rows.get(word.lower())) for word in words)
        return [row for row in rows if row is not None]


class SpacyVectors:
    """spaCy's word vectors."""

    width = 300

    def __init__(self, assets: dict[str, bytes]) -> None:
        pass

    def token_vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        docs = map(_pipeline().make_doc, texts)
        return [np.array([token.vector for token in doc if token.has_vector]) for doc in docs]


class SyntaxVectors(SpacyVectors):
    """The token states from which spaCy's parser chooses its moves."""

    width = 96

    def token_vectors(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        return [doc.tensor for doc in _pipeline().pipe(texts)]


SOURCES: dict[str, type[VectorSource]] = {
    "table": TableVectors,
    "file": FileVectors,
    "spacy": SpacyVectors,
    "syntax": SyntaxVectors,
}


def sentence_vectors(source: VectorSource, texts: Sequence[str], chunk: int = 64) -> NDArray[np.float32]:
    """The mean of each text's token vectors, or zeros if it has none."""
    means = np.zeros((len(texts), source.width), dtype=np.float32)
    for start in range(0, len(texts), chunk):
        for row, vectors in enumerate(source.token_vectors(texts[start : start + chunk]), start):
            if len(vectors):
                means[row] = vectors.mean(axis=0)
    return means


@cache
def _pipeline() -> Any:
    import spacy

    if not spacy.util.is_package(SPACY_PIPELINE):
        raise ImportError(f"this model needs spaCy's English pipeline: spacy download {SPACY_PIPELINE}")
    return spacy.load(SPACY_PIPELINE, enable=["tok2vec"])
