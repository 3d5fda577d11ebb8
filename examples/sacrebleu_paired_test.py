"""Test two systems against each other with sacreBLEU's paired bootstrap, on BLEU and DeepBLEU."""

from sacrebleu.metrics import BLEU
from sacrebleu.significance import PairedTest
from toy import HYPS, HYPS2, REFS

from deepbleu.integrations.sacrebleu import DeepBLEUMetric

metrics = {"BLEU": BLEU(), "DeepBLEU": DeepBLEUMetric(model="fast")}
signatures, results = PairedTest([("hyp", HYPS), ("hyp2", HYPS2)], metrics, [REFS], test_type="bs")()
for name, signature in signatures.items():
    baseline, other = results[name]
    print(f"{name}: {baseline.score:.1f} against {other.score:.1f}, p = {other.p_value:.3f}  {signature}")
