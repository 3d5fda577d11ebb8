"""A reward function for TRL's `GRPOTrainer`."""

from collections.abc import Mapping, Sequence
from typing import Any

from deepbleu.analysis.scoring import Model
from deepbleu.inputs import MAX_CHARACTERS
from deepbleu.integrations._metrics import batch_free_metric

__all__ = ["DeepBLEUReward"]


class DeepBLEUReward:
    """Rewards each completion, plain or chat, with its score against the row's reference, in 0..1.

    An empty completion gets 0, and so does one too long to score. A row without a reference gets None,
    which makes TRL leave this reward out for it.

    Args:
        model: A bundled name, a checkpoint folder, a Hugging Face repo id, or a `DeepBLEU` scorer.
        column: The data set's column that holds a reference, a list of references, or a chat.
        metric: "deepbleu", or the baseline "bleu" or "chrf".
        tokenize: sacreBLEU's tokeniser for BLEU.
    """

    def __init__(
        self,
        *,
        model: Model = "default",
        column: str = "reference",
        metric: str = "deepbleu",
        tokenize: str | None = None,
    ) -> None:
        if column in ("prompt", "completion", "completion_ids"):
            raise ValueError(f"TRL does not pass the column {column!r} to a reward: rename it to 'reference'")
        self._column = column
        self._metric = batch_free_metric(metric, model, tokenize)
        self.__name__ = self._metric.name  # the label in TRL's logs

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float | None]:
        if self._column not in columns:
            raise ValueError(
                f"the data set has no column {self._column!r}: name the one that holds the references,"
                " as in DeepBLEUReward(column='target')"
            )
        entries = columns[self._column]
        if len(entries) != len(completions):
            raise ValueError(f"{self._column} has {len(entries)} rows but completions has {len(completions)}")
        refs = {row: texts for row, entry in enumerate(entries) if (texts := _references(entry))}
        rewards: list[float | None] = [None] * len(completions)
        if refs:
            answers = (_answer(completions[row]) for row in refs)
            # One runaway completion must not end the training.
            hyps = ["" if len(answer) > MAX_CHARACTERS else answer for answer in answers]
            for row, score in zip(refs, self._metric.score(refs.values(), hyps).segments, strict=True):
                rewards[row] = min(float(score) / 100, 1.0)  # a perfect BLEU is a hair over 100
        return rewards


def _answer(completion: str | Sequence[Mapping[str, Any]]) -> str:
    """A plain completion, or the text of the last assistant message of a chat."""
    if isinstance(completion, str):
        return completion
    contents = [message.get("content") for message in completion if message["role"] == "assistant"]
    content = (contents[-1] if contents else None) or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)


def _references(entry: Any) -> list[str]:
    """A row's references, without the blank ones that stand for missing values in a table."""
    texts = entry if isinstance(entry, list | tuple) else [entry]
    if texts and isinstance(texts[0], Mapping):
        texts = [_answer(texts)]
    return [text for text in texts if text is not None and str(text).strip()]
