"""Speed on a GPU beside one thread of the same machine, and how far the GPU moves a score.

    python benchmarks/gpu.py DATA/wmt22-mqm.jsonl.xz

No text occurs twice, tokenising is included, and every repeat has a new scorer.
"""

import argparse
from pathlib import Path

import torch
from sacrebleu import CHRF
from speed import PAIRS, distinct_rows, new_scorer, seconds, sides, spread

from deepbleu import DeepBLEU
from deepbleu.judgments import read_judgments

GPU_PAIRS, COMPARED_PAIRS = 4096, 256
REPEATS = 3


def rate(name, device, rows):
    sample = sides(spread(rows, PAIRS[name] if device == "cpu" else GPU_PAIRS))
    return len(sample[0]) / min(seconds(new_scorer(name, device).score, *sample) for _ in range(REPEATS))


def largest_moves(name, device, rows):
    """Against float32 on the CPU, and against the same device with one text in each batch."""
    sample = sides(spread(rows, COMPARED_PAIRS))
    scores = DeepBLEU(name, device=device).score(*sample).segments
    others = DeepBLEU(name, precision="float32"), DeepBLEU(name, device=device, batch_size=1)
    return [abs(other.score(*sample).segments - scores).max() for other in others]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", type=Path)
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    torch.set_num_threads(1)
    rows = distinct_rows(read_judgments(args.judgments), set())
    refs, hyps = sides(spread(rows, PAIRS["chrF"]))
    chrf_rate = len(refs) / min(seconds(CHRF().corpus_score, hyps, [refs]) for _ in range(REPEATS))
    print(
        "| | pairs a second | against one thread | against chrF | largest move from the CPU | by the batch |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name in ("fast", "default"):
        on_gpu = rate(name, args.device, rows)
        ratios = f"{on_gpu / rate(name, 'cpu', rows):.1f} | {on_gpu / chrf_rate:.1f}"
        from_cpu, by_batch = largest_moves(name, args.device, rows)
        print(f"| {name} | {on_gpu:,.0f} | {ratios} | {from_cpu:.3f} | {by_batch:.3f} |")


if __name__ == "__main__":
    main()
