"""Score two systems, and find the worst line of each."""

from pathlib import Path

from deepbleu import bleu, nist, score


def lines(name):
    return Path(__file__).with_name(name).read_text("utf-8").splitlines()


refs = lines("ref.txt")
for name in ("hyp.txt", "hyp2.txt"):
    hyps = lines(name)
    result = score(refs, hyps)  # references first, the reverse of sacreBLEU
    print(f"{name}: DeepBLEU {result:.1f}, BLEU {bleu(refs, hyps):.1f}, NIST {nist(refs, hyps):.2f}")
    worst = result.segments.argmin()
    print(f"  worst, at {result.segments[worst]:.1f}: {hyps[worst]}")
print(result.signature)
