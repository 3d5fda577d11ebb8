"""Runs the aligned network over many pairs: each text encoded once, in batches of like length."""

import copy
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from deepbleu.inference.batching import batches
from deepbleu.inference.cache import Encoding, EncodingCache
from deepbleu.inference.language import foreignness
from deepbleu.inference.loops import loop_factors, repeated
from deepbleu.inference.sentences import scores_by_sentence, sentence_pairs
from deepbleu.inference.windows import Window, windows
from deepbleu.models.aligned import AlignedModel, Encoded
from deepbleu.models.capitals import as_read
from deepbleu.models.head import Verdict
from deepbleu.scale import score_of

# Tokens in a batch. A core is faster when a batch stays in its cache, and the encoder's states are the
# widest. A GPU needs far more to be busy.
_CORE_TOKENS = {"encode": 384, "judge": 3072}
# Below this, the encoder's many calls cost more than the cache saves. So many for each of four cores would
# take over a gigabyte, so this is a floor for the whole batch.
_LEAST_ENCODED_TOKENS = 1024
_GPU_TOKENS = 65_536
# The encodings of this much text are held at once. Those of the table alone take far less memory.
_CHUNK_BYTES, _LARGE_CHUNK_BYTES = 100_000, 1_000_000

Result = TypeVar("Result")


class Engine:
    def __init__(self, model: AlignedModel, batch_size: int | None = None) -> None:
        self.model = model
        self.batch_size = batch_size
        self.by_sentence = bool(model.config.get("by_sentence"))
        self.language_cost = float(model.config.get("language_cost", 0))
        on_cpu = model.table.mean.device.type == "cpu"
        cores = min(torch.get_num_threads(), 4)
        self.batch_tokens = {job: cores * n if on_cpu else _GPU_TOKENS for job, n in _CORE_TOKENS.items()}
        self.batch_tokens["encode"] = max(self.batch_tokens["encode"], _LEAST_ENCODED_TOKENS)
        self.chunk_bytes = _CHUNK_BYTES if on_cpu and model.encoder is not None else _LARGE_CHUNK_BYTES
        self.cache = EncodingCache()
        self.hypothesis_cache: EncodingCache | None = None

    def remembering_hypotheses(self) -> "Engine":
        """A twin for a job that judges each hypothesis twice. Its second cache pushes out no reference."""
        twin = copy.copy(self)
        twin.hypothesis_cache = EncodingCache()
        return twin

    def score_pairs(
        self, refs: Sequence[str], hyps: Sequence[str], *, by_source: bool = False
    ) -> NDArray[np.float64]:
        """A score for each pair of windows. With `by_source`, `refs` are the sources."""
        score_whole = partial(self._score_whole, by_source=by_source)
        if self.by_sentence:
            return scores_by_sentence(score_whole, refs, hyps, by_source=by_source)
        return score_whole(refs, hyps)

    def parts(self, ref: str, hyp: str) -> list[Window]:
        """What the network judges at once in a pair of any length: windows, or their sentences."""
        return [
            Window(
                *as_read(part.ref, part.hyp, self.model.table.tokenizer),
                window.ref_start + part.ref_start,
                window.hyp_start + part.hyp_start,
            )
            for window in windows(ref, hyp)
            for part in (sentence_pairs if self.by_sentence else _whole)(window.ref, window.hyp)
        ]

    def verdict(self, ref: str, hyp: str) -> Verdict:
        """All that the network says about one part, with the tokens that the rules fault marked as wrong."""
        encoded = self.encode([ref, hyp], remembered=[ref])
        verdict = self.model.judge(encoded, [0], [1])
        verdict.wrong.add_(self._language_costs(encoded, [0], [1]).item())
        if loop_factors(encoded.ids, [0], [1]).item() < 1:
            verdict.wrong[0, repeated(encoded.ids[1])] = torch.inf
        return verdict

    def encode(self, texts: list[str], remembered: Container[str] = ()) -> Encoded:
        """The states of distinct texts. Those of the `remembered` ones stay in the cache."""
        if self.model.encoder is None:
            # Without an encoder a state belongs to a piece of the vocabulary, and costs next to nothing.
            return self.model.encode(texts, self.model.table.tokenize(texts))
        known = {text: encoding for text in texts if (encoding := self._cached(text))}
        new = [text for text in texts if text not in known]
        ids = self.model.table.tokenize(new)

        def encode(members: list[int]) -> Encoded:
            return self.model.encode([new[i] for i in members], [ids[i] for i in members])

        for _, batch in self._batched("encode", encode, [len(tokens) for tokens in ids]):
            # Half precision doubles what the cache holds. Every text is rounded, so a hit changes nothing.
            states = batch.states.half()
            for text, tokens, rows in zip(batch.texts, batch.ids, batch.rows, strict=True):
                known[text] = Encoding(tokens, states[rows[0] : rows[-1] + 1])
                if text in remembered:
                    self.cache.put(text, known[text])
                elif self.hypothesis_cache is not None:
                    self.hypothesis_cache.put(text, known[text])
        encodings = [known[text] for text in texts]
        ends = np.cumsum([len(encoding.ids) for encoding in encodings])
        return Encoded(
            texts,
            [encoding.ids for encoding in encodings],
            np.split(np.arange(ends[-1]), ends[:-1]),
            torch.cat([encoding.states for encoding in encodings]).float(),
        )

    def _cached(self, text: str) -> Encoding | None:
        return self.cache.get(text) or (self.hypothesis_cache.get(text) if self.hypothesis_cache else None)

    def _score_whole(self, refs: Sequence[str], hyps: Sequence[str], by_source: bool) -> NDArray[np.float64]:
        pairs = [as_read(ref, hyp, self.model.table.tokenizer) for ref, hyp in zip(refs, hyps, strict=True)]
        refs, hyps = [ref for ref, _ in pairs], [hyp for _, hyp in pairs]
        scores = np.empty(len(refs))
        for chunk in _chunks(refs, hyps, self.chunk_bytes):
            chunk_refs, chunk_hyps = [refs[i] for i in chunk], [hyps[i] for i in chunk]
            scores[chunk] = self._score_chunk(chunk_refs, chunk_hyps, by_source)
        return scores

    def _score_chunk(self, refs: list[str], hyps: list[str], by_source: bool) -> NDArray[np.float64]:
        places = {text: place for place, text in enumerate(dict.fromkeys(refs + hyps))}
        encoded = self.encode(list(places), remembered=set(refs))
        ref_places, hyp_places = [places[ref] for ref in refs], [places[hyp] for hyp in hyps]

        def judge(pairs: list[int]) -> torch.Tensor:
            sides = [ref_places[i] for i in pairs], [hyp_places[i] for i in pairs]
            return self.model.judge(encoded, *sides, by_source=by_source).quality

        lengths = np.array([len(ids) for ids in encoded.ids])
        done = list(
            self._batched("judge", judge, np.maximum(lengths[ref_places], lengths[hyp_places]).tolist())
        )
        qualities = np.empty(len(refs))
        # One copy from the device for the whole chunk, so that a GPU never waits between batches.
        qualities[[i for pairs, _ in done for i in pairs]] = (
            torch.cat([part for _, part in done]).cpu().numpy()
        )
        if not by_source:
            qualities -= self._language_costs(encoded, ref_places, hyp_places)
        return score_of(qualities) * loop_factors(encoded.ids, ref_places, hyp_places)

    def _language_costs(self, encoded: Encoded, refs: list[int], hyps: list[int]) -> NDArray[np.float64]:
        if not self.language_cost:
            return np.zeros(len(refs))
        return self.language_cost * foreignness(self.model.table, encoded.ids, refs, hyps)

    def _batched(
        self, job: str, run: Callable[[list[int]], Result], lengths: list[int]
    ) -> Iterator[tuple[list[int], Result]]:
        """Each batch of indices beside its result. A batch that exhausts the device's memory is halved."""
        waiting = list(batches(lengths, self.batch_tokens[job], self.batch_size))
        while waiting:
            batch = waiting.pop()
            try:
                result = run(batch)
            except RuntimeError as error:
                # CUDA has a class for this error, but MPS only words.
                if len(batch) == 1 or "out of memory" not in str(error):
                    raise
                half = len(batch) // 2
                self.batch_tokens[job] = min(self.batch_tokens[job], half * lengths[batch[-1]])
                waiting += batch[:half], batch[half:]
            else:
                yield batch, result


def _whole(ref: str, hyp: str) -> list[Window]:
    return [Window(ref, hyp)]


def _chunks(refs: Sequence[str], hyps: Sequence[str], limit: int) -> Iterator[list[int]]:
    """Indices of pairs with about `limit` bytes of distinct text, adjacent if they share a reference."""
    chunk: list[int] = []
    texts: set[str] = set()
    size = 0
    for index in sorted(range(len(refs)), key=lambda i: (len(refs[i]), refs[i])):
        chunk.append(index)
        for text in (refs[index], hyps[index]):
            if text not in texts:
                texts.add(text)
                size += len(text.encode())
        if size >= limit:
            yield chunk
            chunk, texts, size = [], set(), 0
    if chunk:
        yield chunk
