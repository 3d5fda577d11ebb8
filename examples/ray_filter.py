"""Score a parallel corpus without references, and keep its good rows. Needs deepbleu[ray]."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from toy import HYPS, SOURCES

from deepbleu.inference.ray import score_corpus

rows = [{"id": i, "de": de, "en": en} for i, (de, en) in enumerate(zip(SOURCES, HYPS, strict=True))]
rows.append({"id": 10, "de": SOURCES[0], "en": SOURCES[0]})  # left untranslated, as happens in a crawl

with TemporaryDirectory() as folder:
    crawl, clean = Path(folder, "crawl.jsonl"), Path(folder, "clean.jsonl")
    crawl.write_text("".join(json.dumps(row) + "\n" for row in rows))
    columns = {"src": "de", "hyp": "en"}
    summary = score_corpus(crawl, clean, reference_free=True, columns=columns, min_score=30, model="fast")
    kept = [json.loads(line)["id"] for line in clean.read_bytes().splitlines()]
print(f"kept {summary.kept} of {summary.scored} rows: {kept}")
