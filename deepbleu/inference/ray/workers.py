"""The two steps that run on the cluster. Both depend on their input alone, so Ray may repeat them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deepbleu.columns import shown
from deepbleu.inference.ray.corpus import Corpus
from deepbleu.inference.ray.formats import Format
from deepbleu.inputs import checked_text


def read_chunks(file: dict[str, Any], form: Format, size: int) -> Iterator[dict[str, Any]]:
    for index, rows in enumerate(form.chunks(Path(file["path"]), size)):
        yield {"path": file["path"], "first": 1 + index * size, "rows": rows}


class ChunkScorer:
    """An actor: loads the model once, and turns each chunk into its kept rows and a report."""

    def __init__(self, corpus: Corpus, settings: dict[str, Any], min_score: float) -> None:
        # Here, so that the processes that only read need not import torch.
        from deepbleu.scorer import DeepBLEU

        self._corpus, self._min_score = corpus, min_score
        self._scorer = DeepBLEU(**settings)

    def __call__(self, chunk: dict[str, Any]) -> dict[str, Any]:
        corpus, form = self._corpus, self._corpus.format
        rows, pairs, bad = form.unpacked(chunk["rows"]), {}, []
        for index in range(len(rows)):
            place = f"{chunk['path']}, {form.unit} {chunk['first'] + index}"
            try:
                # The id by itself first, since a damaged text spoils the whole record.
                if corpus.id and (record := form.record(rows, index, [corpus.id])) and corpus.id in record:
                    place += f", {corpus.id} {record[corpus.id]!r}"
                if (record := form.record(rows, index, [corpus.against, corpus.hyp])) is not None:
                    pairs[index] = self._texts(record)
            except UnicodeDecodeError:
                bad.append(f"{place}: not UTF-8 text")
            except (TypeError, ValueError) as error:
                bad.append(f"{place}: {error}")

        scores, signatures = {}, []
        if pairs:
            judge = self._scorer.estimate if corpus.reference_free else self._scorer.score
            result = judge(*zip(*pairs.values(), strict=True))
            scores, signatures = dict(zip(pairs, result.segments.tolist(), strict=True)), [result.signature]
        kept = {index: score for index, score in scores.items() if score >= self._min_score}
        counts = {"scored": len(scores), "kept": len(kept), "bad": len(bad), "sum": sum(scores.values())}
        report = {"counts": counts, "bad": bad, "signatures": signatures}
        return {"rows": form.packed(rows, kept), "report": json.dumps(report)}

    def _texts(self, record: Mapping[str, Any]) -> tuple[Any, str]:
        """What the row's translation is scored against, and the translation."""
        name, hyp_name = self._corpus.against, self._corpus.hyp
        for column in (name, hyp_name):
            if record.get(column) is None:
                raise ValueError(f"{column} is missing")
        against, hyp = record[name], checked_text(record[hyp_name], hyp_name)
        if self._corpus.reference_free or not isinstance(against, list):
            return checked_text(against, name), hyp
        if not (refs := [checked_text(ref, name) for ref in against if ref is not None]):
            raise ValueError(f"{name} holds no reference: {shown(against)}")
        return refs, hyp
