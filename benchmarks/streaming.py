"""Peak memory and processor time of `deepbleu-score --segments` as its files grow. Linux only.

    python benchmarks/streaming.py --lines 100000 1000000 --model fast --metrics deepbleu,bleu

The lines are short runs of made-up words, and next to none repeats, so every cache fills.
Options other than --lines go to the command.
"""

import argparse
import os
import random
import string
import subprocess
import sys
import tempfile
from pathlib import Path

VOCABULARY, WORDS_PER_LINE = 20_000, 5


def write_files(ref_path: Path, hyp_path: Path, lines: int) -> None:
    generator = random.Random(0)
    words = ["".join(generator.choices(string.ascii_lowercase, k=4)) for _ in range(VOCABULARY)]
    with ref_path.open("w") as refs, hyp_path.open("w") as hyps:
        for _ in range(lines):
            line = generator.choices(words, k=WORDS_PER_LINE + 1)
            print(*line[:-1], file=refs)
            print(*line[1:], file=hyps)


def measure(lines: int, options: list[str]) -> tuple[float, float]:
    """The command's peak resident memory in MB, and its processor time in seconds."""
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "ref.txt"), Path(folder, "hyp.txt")
        write_files(*paths, lines)
        command = [sys.executable, "-m", "deepbleu", "score", *paths, "--segments", *options]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the command failed on {lines:,} lines")
    return usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lines", type=int, nargs="+", default=[100_000, 1_000_000])
    args, options = parser.parse_known_args()
    first = None
    for lines in args.lines:
        memory, seconds = measure(lines, options)
        first = first or (memory, seconds)
        print(
            f"{lines:>11,} lines  {memory:6.0f} MB ({memory / first[0]:.2f}x)"
            f"  {seconds:7.1f} s ({seconds / first[1]:.1f}x)",
            flush=True,
        )


if __name__ == "__main__":
    main()
