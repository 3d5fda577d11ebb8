"""DeepBLEU: text in, Score out."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from deepbleu import __version__
from deepbleu.inference.devices import checked_device
from deepbleu.inference.engine import Engine
from deepbleu.inference.marks import MISSING_THRESHOLD, WRONG_THRESHOLD, weighted_words
from deepbleu.inference.precision import set_precision
from deepbleu.inference.segments import ScorePairs, pair_scores, preferences, segment_scores, with_estimates
from deepbleu.inputs import References, Texts, checked_pairs, checked_text, checked_texts, reference_count
from deepbleu.models.aligned import AlignedModel
from deepbleu.models.checkpoint import Checkpoint, load_checkpoint, open_checkpoint, write_files
from deepbleu.paths import user_path
from deepbleu.result import Explanation, Score

Progress = Callable[[int], object]
# The scores of the segments with the given indices.
ScoresAt = Callable[[list[int]], NDArray[np.float64]]

# Segments between two reports of progress. It also bounds the memory that the work on them takes.
_STRIDE = 2000


class DeepBLEU:
    """A learned metric from 0 to 100. References come first in every call, the reverse of sacreBLEU.

    One scorer may be shared between threads, and pickled.

    Args:
        model: A bundled name ("default", "fast"), a checkpoint folder, or a Hugging Face repo id.
        device: "cpu", "cuda", "cuda:N" or "mps".
        revision: The commit, tag or branch of a Hugging Face repo.
        precision: The encoder's arithmetic: "float32", "float16", "int8", or "auto" for the fastest.
        batch_size: At most this many texts in a batch. It limits memory, and changes no score.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        device: str | torch.device = "cpu",
        revision: str | None = None,
        precision: str = "auto",
        batch_size: int | None = None,
    ) -> None:
        if batch_size is not None and (not isinstance(batch_size, int) or batch_size < 1):
            raise ValueError(f"batch_size must be a whole number above 0, not {batch_size!r}")
        checked = checked_device(device)
        # A path would tell readers of the signature about the user's disk, and differ between machines.
        name = Path(model).resolve().name if Path(model).is_dir() else os.fspath(model)
        self._start(load_checkpoint(model, revision=revision), name, checked, precision, batch_size)

    def _start(
        self, checkpoint: Checkpoint, name: str, device: torch.device, precision: str, batch_size: int | None
    ) -> None:
        self.name, self.device = name, device
        self._checkpoint, self._settings = checkpoint, (name, str(device), precision, batch_size)
        model = checkpoint.model.requires_grad_(False).to(device)
        self.precision = set_precision(model, precision, device)
        self._engine = Engine(model, batch_size) if isinstance(model, AlignedModel) else None
        self._score_pairs: ScorePairs = (self._engine or model).score_pairs

    def score(
        self, refs: References, hyps: Texts, *, sources: Texts | None = None, progress: Progress | None = None
    ) -> Score:
        """Score each hypothesis against its best reference, and return their mean.

        Args:
            refs: For each hypothesis a string, or a list of strings.
            hyps: The translations. Two bare strings are one pair.
            sources: If given, a small share of each score is the `estimate` from them.
            progress: Called now and then with the number of segments just done.
        """
        references, hypotheses = checked_pairs(refs, hyps)
        signature = self.signature(reference_count(references))
        if sources is None:
            by_reference = partial(_scores_at, self._score_pairs, references, hypotheses)
            return self._in_strides(by_reference, references, signature, progress)
        originals = checked_texts(sources, "sources")
        engine = self._estimating_engine(originals, hypotheses).remembering_hypotheses()
        by_reference = partial(_scores_at, engine.score_pairs, references, hypotheses)
        by_source = _estimates_at(engine, originals, hypotheses)

        def by_both(part: list[int]) -> NDArray[np.float64]:
            return with_estimates(by_reference(part), by_source(part), [originals[i] for i in part])

        return self._in_strides(by_both, references, f"{signature}|with-sources", progress)

    def estimate(self, sources: Texts, hyps: Texts, *, progress: Progress | None = None) -> Score:
        """Score each hypothesis from its source alone, with no reference."""
        originals, hypotheses = checked_texts(sources, "sources"), checked_texts(hyps, "hyps")
        by_source = _estimates_at(self._estimating_engine(originals, hypotheses), originals, hypotheses)
        return self._in_strides(by_source, originals, self.signature(0), progress)

    def prefer(self, refs: References, firsts: Texts, seconds: Texts) -> NDArray[np.float64]:
        """For each segment, the probability that the first translation is better than the second."""
        references, first_texts = checked_pairs(refs, firsts, name="firsts")
        _, second_texts = checked_pairs(references, seconds, name="seconds")
        prefer_pairs = self._checkpoint.model.prefer_pairs
        with self._scoring():
            return preferences(self._score_pairs, prefer_pairs, references, first_texts, second_texts)

    def score_matrix(self, refs: Texts, hyps: Texts) -> NDArray[np.float64]:
        """Every hypothesis against every reference, indexed [hypothesis, reference]."""
        references, hypotheses = checked_texts(refs, "refs"), checked_texts(hyps, "hyps")
        with self._scoring():
            scores = pair_scores(self._score_pairs, [(ref, hyp) for hyp in hypotheses for ref in references])
        return scores.reshape(len(hypotheses), len(references))

    def explain(self, ref: str, hyp: str, *, threshold: float | None = None) -> Explanation:
        """The score of one pair, and the words that cost it points.

        Args:
            threshold: The least weight that a word needs to be marked; 0 returns every word.
                By default it is 0.25 for wrong words and 0.12 for missing ones.
        """
        checked_text(ref, "ref")
        checked_text(hyp, "hyp")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold must lie in 0..1, not {threshold}")
        if self._engine is None:
            raise ValueError(f"the model {self.name} does not compare word by word; default and fast do")
        with self._scoring():
            hyp_words, ref_words = weighted_words(self._engine, ref, hyp)
        least_wrong = WRONG_THRESHOLD if threshold is None else threshold
        least_missing = MISSING_THRESHOLD if threshold is None else threshold
        wrong = [mark for mark in hyp_words if mark.weight >= least_wrong]
        missing = [mark for mark in ref_words if mark.weight >= least_missing]
        return Explanation(float(self.score(ref, hyp)), wrong, missing)

    def signature(self, nrefs: int | str = 1) -> str:
        """Every setting that moves a score made with `nrefs` references, or with 0 from the source."""
        return (
            f"model:{self.name}|weights:{self._checkpoint.digest[:10]}|precision:{self.precision}"
            f"|nrefs:{nrefs}{'|reference-free' * (nrefs == 0)}|version:{__version__}"
        )

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a checkpoint that holds everything, the vocabulary included."""
        write_files(self._checkpoint.files, user_path(folder), overwrite=overwrite)

    def __repr__(self) -> str:
        return f"DeepBLEU({self.name!r}, device={str(self.device)!r}, precision={self.precision!r})"

    def __getstate__(self) -> tuple[Any, ...]:
        # The files themselves, since the machine that unpickles may not have the folder.
        return self._checkpoint.files, *self._settings

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        files, name, device, precision, batch_size = state
        self._start(open_checkpoint(files, name), name, checked_device(device), precision, batch_size)

    def _estimating_engine(self, sources: Sequence[str], hyps: Sequence[str]) -> Engine:
        if len(sources) != len(hyps):
            raise ValueError(f"sources has {len(sources)} segments but hyps has {len(hyps)}")
        if not hyps:
            raise ValueError("nothing to score: sources and hyps are empty")
        if self._engine is None or self._engine.model.source_head is None:
            raise ValueError(f"the model {self.name} cannot judge without a reference; default and fast can")
        return self._engine

    def _in_strides(
        self,
        scores_at: ScoresAt,
        refs: Sequence[str | list[str]],
        signature: str,
        progress: Progress | None,
    ) -> Score:
        segments = np.empty(len(refs))
        # Segments that share a reference go together, so that it is encoded once even if it is not cached.
        order = sorted(range(len(refs)), key=refs.__getitem__)
        for start in range(0, len(order), _STRIDE):
            part = order[start : start + _STRIDE]
            with self._scoring():
                segments[part] = scores_at(part)
            if progress is not None:
                progress(len(part))
        return Score(float(segments.mean()), segments, signature)

    @contextmanager
    def _scoring(self) -> Iterator[None]:
        """Sets aside, in this thread, what a surrounding training loop may have switched on."""
        with torch.inference_mode(), torch.autocast(self.device.type, enabled=False):
            yield


def _scores_at(
    score_pairs: ScorePairs,
    refs: Sequence[list[str]],
    hyps: Sequence[str],
    part: list[int],
    *,
    by_source: bool = False,
) -> NDArray[np.float64]:
    return segment_scores(score_pairs, [refs[i] for i in part], [hyps[i] for i in part], by_source=by_source)


def _estimates_at(engine: Engine, sources: Sequence[str], hyps: Sequence[str]) -> ScoresAt:
    score_pairs = partial(engine.score_pairs, by_source=True)
    return partial(_scores_at, score_pairs, [[text] for text in sources], hyps, by_source=True)


_loading = threading.Lock()


@lru_cache(maxsize=4)
def _loaded(model: str, device: str) -> DeepBLEU:
    return DeepBLEU(model, device=device)


def shared_scorer(model: str | os.PathLike[str] = "default", device: str | torch.device = "cpu") -> DeepBLEU:
    """A scorer that is loaded once per process."""
    with _loading:
        return _loaded(os.fspath(model), str(device))


def score(
    refs: References,
    hyps: Texts,
    *,
    sources: Texts | None = None,
    model: str | os.PathLike[str] = "default",
    device: str | torch.device = "cpu",
) -> Score:
    """Score translations from 0 to 100. References come first, the reverse of sacreBLEU.

    `refs[i]` is the reference, or the list of references, for `hyps[i]`. The model is loaded once.
    With `sources`, a small share of each score is the estimate from the source.
    """
    # Checked first, so that a mistake shows before the model loads.
    references, hypotheses = checked_pairs(refs, hyps)
    return shared_scorer(model, device).score(references, hypotheses, sources=sources)
