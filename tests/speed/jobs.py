"""make bench-jobs: the calls that a campaign checks with two jobs, over those with one."""
import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

HEAPPROOF = Path(__file__).resolve().parents[2] / "scripts/heapproof"
GOAL = 1.7


def calls_per_second(target, engine, jobs, seconds, seed):
    with tempfile.TemporaryDirectory() as out:
        command = [HEAPPROOF, "fuzz", *target, "--engine", engine, "--jobs", jobs, "--seed", seed]
        command += ["--time", seconds, "--out", out]
        run = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True)
        if run.returncode != 0:
            raise SystemExit(run.stdout)
        summary = json.loads(Path(out, "summary.json").read_text())
    return summary["calls"] / summary["seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="*", help="default reference")
    parser.add_argument("--engine", action="append", help="default both")
    parser.add_argument("--time", type=float, default=20, help="of each campaign")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"{'engine':<11}{'1 job':>8}{'2 jobs':>8}  M calls/s; ratio: median (least to most)")
    for engine in options.engine or ["libfuzzer", "afl"]:
        rounds = [
            [calls_per_second(options.target, engine, jobs, options.time, seed) for jobs in (1, 2)]
            for seed in range(1, options.rounds + 1)
        ]
        rates = "".join(f"{statistics.median(column) / 1e6:>8.2f}" for column in zip(*rounds))
        ratios = [two / one for one, two in rounds]
        print(f"{engine:<11}{rates}  {statistics.median(ratios):.2f} ({min(ratios):.2f} to "
              f"{max(ratios):.2f}), goal {GOAL}", flush=True)


if __name__ == "__main__":
    main()
