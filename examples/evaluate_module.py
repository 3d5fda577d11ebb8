"""Load DeepBLEU as a module of Hugging Face evaluate. Needs evaluate."""

import evaluate
from toy import HYPS, REFS

from deepbleu.integrations.evaluate import PATH

metric = evaluate.load(PATH)
result = metric.compute(predictions=HYPS, references=REFS, model="fast")
print(f"DeepBLEU {result['deepbleu']:.1f}, BLEU {result['bleu']:.1f}, NIST {result['nist']:.2f}")
print(result["signatures"]["deepbleu"])
