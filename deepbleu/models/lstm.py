"""The DeepBLEU paper's network as a model: its vocabulary, and the way from text to a score."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from deepbleu.inference.batching import batches
from deepbleu.models.base import Model
from deepbleu.models.lstm_network import PADDING, RATINGS, LstmNetwork, expected_rating

VOCABULARY = "vocabulary.json"
UNKNOWN = PADDING + 1
FIRST_WORD = UNKNOWN + 1
BATCH_TOKENS = 2048

Ids = tuple[int, ...]

_tokenize = Tokenizer13a()


def words_of(text: str) -> list[str]:
    words: list[str] = _tokenize(text.lower()).split()
    return words


def vocabulary_assets(texts: Iterable[str], *, size: int = 15_000) -> dict[str, bytes]:
    """The commonest words. Those of a single text are left out, so that the unknown word is trained."""
    counts = Counter(word for text in dict.fromkeys(texts) for word in dict.fromkeys(words_of(text)))
    words = [word for word, count in counts.most_common(size) if count > 1]
    return {VOCABULARY: json.dumps(words).encode()}


class LstmModel(Model):
    """`config["network"]` holds the options of `LstmNetwork`."""

    kind = "lstm"

    def __init__(self, config: dict[str, Any], assets: dict[str, bytes]) -> None:
        super().__init__(config, assets)
        self.word_ids = {word: i for i, word in enumerate(json.loads(assets[VOCABULARY]), FIRST_WORD)}
        self.network = LstmNetwork(FIRST_WORD + len(self.word_ids), **config["network"])

    def ids_of(self, text: str) -> Ids:
        return tuple(self.word_ids.get(word, UNKNOWN) for word in words_of(text)) or (UNKNOWN,)

    def forward(self, refs: Sequence[Ids], hyps: Sequence[Ids]) -> Tensor:
        """The log-probabilities of the five ratings. A repeated reference is encoded once."""
        device = self.network.embedding.weight.device
        rows = {ref: row for row, ref in enumerate(dict.fromkeys(refs))}
        ref_ids, hyp_ids = (
            pad_sequence([torch.tensor(ids) for ids in texts], batch_first=True, padding_value=PADDING)
            for texts in (rows, hyps)
        )
        ref_rows = torch.tensor([rows[ref] for ref in refs], device=device)
        log_p: Tensor = self.network(ref_ids.to(device), hyp_ids.to(device), ref_rows)
        return log_p

    def score_pairs(self, refs: Sequence[str], hyps: Sequence[str]) -> NDArray[np.float64]:
        pairs = [(self.ids_of(ref), self.ids_of(hyp)) for ref, hyp in zip(refs, hyps, strict=True)]
        ratings = np.empty(len(pairs))
        for batch in batches([max(map(len, pair)) for pair in pairs], BATCH_TOKENS):
            log_p = self([pairs[i][0] for i in batch], [pairs[i][1] for i in batch])
            ratings[batch] = expected_rating(log_p).cpu().numpy()
        return np.clip((ratings - 1) / (RATINGS - 1) * 100, 0, 100)

    def stored_as_int8(self, tensor_name: str) -> bool:
        return "embedding" in tensor_name or ("encoder" in tensor_name and "weight" in tensor_name)
