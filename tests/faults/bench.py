"""Runs a campaign on each planted fault, and prints how soon it showed and in how few calls.

Exits 1 if a fault is missed or described by the wrong kind, or if a correct allocator is blamed.
"""
import argparse
import fnmatch
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import catalog
import explained

ENGINES = ["libfuzzer", "afl"]
# A campaign may miss these, so the runs that must find every fault leave them out.
DEEP_ROWS = {"deep", "deep-later"}


@dataclass
class Outcome:
    problem: str = ""
    kind: str = ""
    seconds: float = 0.0
    calls: int = 0
    rank: int | None = None
    findings: int = 0
    pauses: int = 0


class CampaignFailed(Exception):
    pass


def campaign(variant, engine, seed, work, options):
    """Returns summary.json, with its folder as "out". Every run starts from the seeds alone."""
    folder = work / variant.name
    sources = variant.write(folder / "source")
    out = tempfile.mkdtemp(prefix=f"{engine}-{seed}-", dir=folder)
    command = [str(word) for word in (catalog.HEAPPROOF, "fuzz", *sources, *variant.options,
                                      *options, "--engine", engine, "--seed", seed, "--out", out)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    Path(out, "terminal.txt").write_text(f"{shlex.join(command)}\n{run.stdout}")
    if run.returncode not in (0, 1):
        last_line = run.stdout.strip().rpartition("\n")[2]
        raise CampaignFailed(f"exit {run.returncode}: {last_line}")
    return json.loads(Path(out, "summary.json").read_text()) | {"out": Path(out)}


def judge(fault, summary):
    if not summary["findings"]:
        return Outcome("missed")
    finding = min(summary["findings"], key=lambda finding: finding["seconds"])
    kind = "note" if finding["rule"] == fault.note else finding["kind"]
    problem = "" if kind == "note" or kind in fault.kinds else f"wrong kind: {kind}"
    return Outcome(problem, kind, finding["seconds"], finding["calls"],
                   explained.rank_of(fault, finding), len(summary["findings"]),
                   (summary["out"] / finding["folder"] / "trace.txt").read_text().count(" pause "))


def hunt(fault, engine, seed, arguments):
    # --strict changes only what counts, so that --first stops at a note too.
    options = ["--time", arguments.time, *(["--strict"] if fault.note else [])]
    options += [] if arguments.whole else ["--first"]
    try:
        return judge(fault, campaign(fault, engine, seed, arguments.keep, options))
    except CampaignFailed as error:
        return Outcome(str(error))


def figures(outcomes, whole):
    """Runs that found the fault, seconds to it, and calls after shrinking."""
    found = [outcome for outcome in outcomes if not outcome.problem]
    text = f"found {len(found)}/{len(outcomes)}"
    if found:
        seconds = [outcome.seconds for outcome in found]
        calls = [outcome.calls for outcome in found]
        text += f"  median {statistics.median(seconds):5.2f} s  worst {max(seconds):5.2f} s"
        text += f"  median {statistics.median(calls):g} calls  worst {max(calls)}"
        if most := max(outcome.pauses for outcome in found):
            median = statistics.median(outcome.pauses for outcome in found)
            text += f"  median {median:g} pauses  worst {most}"
        text += f"  {explained.rank_figures(outcome.rank for outcome in found)}"
    if found and whole:
        text += f"  one finding {sum(outcome.findings == 1 for outcome in found)}/{len(found)}"
    return text


def bench_faults(faults, arguments, pool):
    def hunt_all(fault):
        return {engine: [hunt(fault, engine, seed, arguments) for seed in arguments.seeds]
                for engine in arguments.engines}

    width = max(len(fault.name) for fault in faults)
    totals = {engine: [] for engine in arguments.engines}
    for fault, by_engine in zip(faults, pool.map(hunt_all, faults)):
        for engine, outcomes in by_engine.items():
            totals[engine] += outcomes
            verdicts = ", ".join(sorted({outcome.problem or outcome.kind for outcome in outcomes}))
            text = figures(outcomes, arguments.whole)
            print(f"{fault.name:{width}}  {engine:9}  {text}  {verdicts}", flush=True)
    print()
    for engine, outcomes in totals.items():
        print(f"{len(faults)} faults  {engine:9}  {figures(outcomes, arguments.whole)}")
    return not any(outcome.problem for outcomes in totals.values() for outcome in outcomes)


def bench_pairs(faults, arguments, pool):
    def run(pair):
        both = explained.planted_together(*pair)
        summary = campaign(both, arguments.engines[0], arguments.seeds[0], arguments.keep,
                           ["--time", arguments.time])
        lost = explained.lost_faults(pair, summary["out"])
        print(f"{both.name}  {len(summary['findings'])} findings  "
              f"lost: {', '.join(lost) or 'none'}", flush=True)
        return bool(lost)

    results = list(pool.map(run, explained.pairs_of(faults, arguments.pairs)))
    print(f"\n{sum(results)} of {len(results)} pairs lost a fault")
    return not any(results)


def bench_correct(allocators, arguments, pool):
    def run(job):
        allocator, engine, seed = job
        label = f"{allocator.name:8} {engine:9} seed {seed}"
        try:
            summary = campaign(allocator, engine, seed, arguments.keep,
                               ["--time", arguments.correct])
        except CampaignFailed as error:
            return False, f"{label}  {error}"
        kinds = ", ".join(finding["kind"] for finding in summary["findings"])
        return not kinds, (f"{label}  {summary['seconds']:.0f} s  {summary['calls']:,} calls  "
                           f"{len(summary['notes'])} notes  {kinds or 'no finding'}")

    silent = True
    for passed, line in pool.map(run, [(allocator, engine, seed) for allocator in allocators
                                       for engine in arguments.engines
                                       for seed in arguments.seeds]):
        print(line, flush=True)
        silent &= passed
    return silent


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN",
                        help="a shell pattern for names or rows, such as 'pool/*' or hang")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], metavar="N")
    parser.add_argument("--time", type=int, default=30, metavar="SECONDS",
                        help="after which a fault counts as missed (default 30)")
    parser.add_argument("--correct", type=int, metavar="SECONDS",
                        help="run the allocators without faults instead, each for this long")
    parser.add_argument("--whole", action="store_true",
                        help="do not stop at the first finding, and count the findings")
    parser.add_argument("--pairs", type=int, metavar="N",
                        help="plant so many pairs of faults instead; a trace must be kept of each")
    parser.add_argument("--sample", type=int, metavar="N",
                        help="only so many, evenly spaced, and no deep ones")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="campaigns side by side")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep the faulty sources and each campaign's output here")
    arguments = parser.parse_args()
    variants = catalog.allocators() if arguments.correct else catalog.faults()
    for pattern in arguments.patterns:
        if not any(matches(variant, pattern) for variant in variants):
            parser.error(f"nothing is called {pattern}")
    chosen = [variant for variant in variants
              if any(matches(variant, pattern) for pattern in arguments.patterns)]
    if arguments.sample or arguments.pairs:
        chosen = [variant for variant in chosen if variant.row not in DEEP_ROWS]
        if not chosen:
            parser.error("--sample and --pairs leave out the deep faults")
    step = max(1, len(chosen) // (arguments.sample or len(chosen)))
    return arguments, chosen[::step][:arguments.sample]


def matches(variant, pattern):
    return fnmatch.fnmatch(variant.name, pattern) or fnmatch.fnmatch(variant.row, pattern)


def main():
    arguments, variants = parse_arguments()
    bench = bench_correct if arguments.correct else bench_pairs if arguments.pairs else bench_faults
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        arguments.keep = arguments.keep or Path(scratch)
        try:
            return 0 if bench(variants, arguments, pool) else 1
        finally:
            pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    sys.exit(main())
