"""Speed and memory, as ratios to peers that run beside DeepBLEU with the same threads.

    pip install ".[bench]"
    python benchmarks/speed.py DATA/wmt22-mqm.jsonl.xz DATA/wmt18-da.jsonl.xz --json docs/speed.json

The first file gives the timed pairs; later ones only fill the 10,000 pairs of the memory test.
No text occurs twice, and every repeat has a new scorer, so no cache helps unless a row says so.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random

import torch
from sacrebleu import BLEU, CHRF

from deepbleu import DeepBLEU
from deepbleu.judgments import read_judgments
from deepbleu.models.int8 import Projection

# A slow scorer gets the first pairs only. `spread` makes each such prefix typical of the whole.
PAIRS = {"BLEU": 2048, "chrF": 2048, "fast": 2048, "default": 512, "BERTScore": 128, "COMET-22's shape": 32}
MEMORY_PAIRS = 10_000
CANDIDATES = 100


def distinct_rows(rows, seen):
    """The rows, shuffled, without those that repeat a text."""
    kept = []
    for row in Random(0).sample(rows, len(rows)):
        if row.ref != row.hyp and row.hyp.strip() and not {row.ref, row.hyp} & seen:
            seen |= {row.ref, row.hyp}
            kept.append(row)
    return kept


def spread(rows, count):
    """`count` rows at even steps through the lengths, so that a small sample is as long as a large one."""
    ordered = sorted(rows, key=lambda row: len((row.ref + row.hyp).encode()))
    return [ordered[int((i + 0.5) * len(ordered) / count)] for i in range(count)]


def sides(rows):
    return [row.ref for row in rows], [row.hyp for row in rows]


def seconds(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def new_scorer(name, device="cpu"):
    scorer = DeepBLEU(name, device=device)
    scorer.score("Warm up.", "Warming up.")
    return scorer


def comet_shape():
    """XLM-R large with random weights, run as COMET-22 runs it: on source, hypothesis and reference."""
    from transformers import AutoTokenizer, XLMRobertaConfig, XLMRobertaModel

    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    sizes = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16}
    sizes |= {"intermediate_size": 4096, "max_position_embeddings": 514}
    config = XLMRobertaConfig(vocab_size=len(tokenizer), **sizes)
    network = XLMRobertaModel(config, add_pooling_layer=False).eval()

    @torch.inference_mode()
    def run(rows):
        for field in ("src", "hyp", "ref"):
            # Small batches of like length, so that this small sample pays little for padding.
            texts = sorted((getattr(row, field) for row in rows), key=lambda t: len(tokenizer.tokenize(t)))
            for start in range(0, len(texts), 4):
                network(**tokenizer(texts[start : start + 4], padding=True, return_tensors="pt"))

    return run


def pairs_a_second(rows, repeats):
    from bert_score import BERTScorer

    bert = BERTScorer("google-bert/bert-base-multilingual-cased", num_layers=9, batch_size=16, nthreads=0)
    comet = comet_shape()

    def sacre(metric, sample):
        refs, hyps = sides(sample)
        return seconds(metric.corpus_score, hyps, [refs])

    timers = {
        "BLEU": lambda sample: sacre(uncached_bleu(), sample),
        "chrF": lambda sample: sacre(CHRF(), sample),
        "fast": lambda sample: seconds(new_scorer("fast").score, *sides(sample)),
        "default": lambda sample: seconds(new_scorer("default").score, *sides(sample)),
        "BERTScore": lambda sample: seconds(bert.score, *sides(sample)[::-1]),
        "COMET-22's shape": lambda sample: seconds(comet, sample),
    }
    # The scorers take turns, so that a busy moment on the machine does not fall on one of them alone.
    times = defaultdict(list)
    for _ in range(repeats):
        for name, timer in timers.items():
            times[name].append(timer(spread(rows, PAIRS[name])))
    return {name: PAIRS[name] / min(times[name]) for name in timers}


def uncached_bleu():
    """sacreBLEU's tokenisers remember every line that they have seen."""
    metric = BLEU()
    type(metric.tokenizer).__call__.cache_clear()
    type(metric.tokenizer._post_tokenizer).__call__.cache_clear()
    return metric


def second_system(rows, everything, repeats):
    """How much faster a second system is scored, on references that the scorer has met."""
    translations = defaultdict(set)
    for row in everything:
        translations[row.ref].add(row.hyp)
    others = {row.ref: sorted(translations[row.ref] - {row.ref, row.hyp}) for row in rows}
    refs, hyps = sides(spread([row for row in rows if others[row.ref]], PAIRS["default"]))
    seconds_hyps = [others[ref][0] for ref in refs]
    times = []
    for _ in range(repeats):
        scorer = new_scorer("default")
        times.append((seconds(scorer.score, refs, hyps), seconds(scorer.score, refs, seconds_hyps)))
    first, second = map(min, zip(*times, strict=True))
    return first / second


def mbr_gain(rows, repeats):
    """All pairs of 100 texts of middling length, against as many pairs that share no text."""
    middle = spread(rows, len(rows))[len(rows) // 2 - 2 * CANDIDATES :][: 4 * CANDIDATES]
    candidates = [row.hyp for row in middle[::4]]
    shared = min(seconds(new_scorer("default").score_matrix, candidates, candidates) for _ in range(repeats))
    apart = min(seconds(new_scorer("default").score, *sides(middle)) for _ in range(repeats))
    return apart / len(middle) * CANDIDATES * (CANDIDATES - 1) / shared


def encoder_shares(rows):
    """Where `default` spends its time, and the encoder's arithmetic as a share of the bare products' rate."""
    scorer, spent, operations = new_scorer("default"), defaultdict(float), 0
    model = scorer._engine.model

    def watch(module, name):
        def stop(_, inputs, output):
            nonlocal operations
            spent[name] += time.perf_counter()
            if isinstance(module, Projection):
                operations += 2 * output.numel() * module.in_features

        def start(*_):
            spent[name] -= time.perf_counter()

        module.register_forward_pre_hook(start)
        module.register_forward_hook(stop)

    watch(model.encoder, "encoder")
    watch(model.head, "head")
    for module in model.encoder.modules():
        if isinstance(module, Projection):
            watch(module, "products")
    total = seconds(scorer.score, *sides(spread(rows, PAIRS["default"])))
    rate = operations / spent["encoder"]
    return {
        "the encoder's products, with rounding their inputs": spent["products"] / total,
        "attention, normalisation and GELU": (spent["encoder"] - spent["products"]) / total,
        "aligning and comparing": spent["head"] / total,
        "tokenising, embedding, n-grams and the rest": 1 - (spent["encoder"] + spent["head"]) / total,
    }, {kind: rate / peak for kind, peak in product_peaks(scorer.precision).items()}


def product_peaks(precision):
    """Operations a second in one large, bare matrix product."""
    size, layer = 1024, Projection(1024, 1024).requires_grad_(False)
    jobs = {"float32": lambda: layer.weight @ layer.weight}
    if precision == "int8":
        layer.use_int8()
        inputs = torch.randint(255, (size, size), dtype=torch.uint8)
        jobs["int8"] = lambda: layer.integer_products(inputs)
    return {kind: 2 * size**3 / min(seconds(job) for _ in range(20)) for kind, job in jobs.items()}


def process(*arguments):
    """The seconds and the peak bytes of a whole Python process."""
    # A small process starts it, since a child's peak counts from the size of its parent.
    code = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    environment = os.environ | {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    output = subprocess.check_output(
        [sys.executable, "-c", code, sys.executable, *arguments], env=environment
    )
    elapsed, peak = map(float, output.split())
    return elapsed, peak * (1 if sys.platform == "darwin" else 1024)


def command(rows, *options):
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "ref.txt"), Path(folder, "hyp.txt")
        for path, texts in zip(paths, sides(rows), strict=True):
            path.write_text("".join(" ".join(text.split()) + "\n" for text in texts), encoding="utf-8")
        return process("-m", "deepbleu", "score", *paths, *options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("judgments", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--json", type=Path, help="write each scorer's speed there, for agreement.py's plot")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    seen, timed = set(), read_judgments(args.judgments[0])
    rows = distinct_rows(timed, seen)
    many = rows + [row for path in args.judgments[1:] for row in distinct_rows(read_judgments(path), seen)]
    if len(rows) < max(PAIRS.values()) or len(many) < MEMORY_PAIRS:
        parser.error(f"only {len(rows)} pairs to time and {len(many)} in all share no text")

    print(f"{args.threads} thread(s), {torch.cpu.get_capabilities().get('cpu_name')}, {DeepBLEU()}\n")
    speeds = pairs_a_second(rows, args.repeats)
    print("| scorer | pairs a second | against chrF |\n|---|--:|--:|")
    for name, speed in speeds.items():
        print(f"| {name} | {speed:,.{0 if speed > 100 else 1}f} | {speed / speeds['chrF']:.3g} |")
    if args.json:
        relative = {name: float(f"{speed / speeds['chrF']:.3g}") for name, speed in speeds.items()}
        args.json.write_text(json.dumps(relative, indent=2) + "\n")

    starts = [(command(rows[:10]), process("-c", "import torch")) for _ in range(2 * args.repeats)]
    (started, _), (imported, torch_peak) = map(min, zip(*starts, strict=True))
    ratios = {
        "speed of `fast` against chrF": speeds["fast"] / speeds["chrF"],
        "speed of `fast` against BLEU": speeds["fast"] / speeds["BLEU"],
        "speed of `default` against BERTScore": speeds["default"] / speeds["BERTScore"],
        "speed of `default` against COMET-22's shape": speeds["default"] / speeds["COMET-22's shape"],
        "speed of a second system against the first": second_system(rows, timed, args.repeats),
        "speed of MBR over 100 candidates against no reuse": mbr_gain(rows, args.repeats),
        "time of `deepbleu-score` on 10 lines against `import torch`": started / imported,
    }
    print("\n| | ratio |\n|---|--:|")
    for name, ratio in ratios.items():
        print(f"| {name} | {ratio:.3g} |")

    shares, against_peaks = encoder_shares(rows)
    print("\n| `default` spends on | share |\n|---|--:|")
    for name, share in shares.items():
        print(f"| {name} | {share:.0%} |")
    for kind, share in against_peaks.items():
        print(f"\nThe encoder runs at {share:.0%} of the rate of a bare {kind} product.")

    print("\n| `deepbleu-score` on 10,000 pairs | peak memory | against `import torch` |\n|---|--:|--:|")
    for name in ("fast", "default"):
        _, peak = command(many[:MEMORY_PAIRS], "--model", name)
        print(f"| `{name}` | {peak / 1e6:.0f} MB | {peak / torch_peak:.1f} |")


if __name__ == "__main__":
    main()
