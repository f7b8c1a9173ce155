"""make bench: the calls that a campaign checks in a second, for each kind of target and engine,
beside the same campaign at an earlier commit. The seconds are the engines' processor time."""
import argparse
import fnmatch
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ALLOCATORS = {
    "tags": [ROOT / "tests/faults/tags/tags.c"],
    "slab": [ROOT / "tests/faults/slab/slab.c", "--prefix", "slab_", "--align", "16"],
    "dropin": ["dropin"],
}
BARE_PREFIXES = {"tags": "", "slab": "slab_"}
ENGINE_PROGRAMS = {"libfuzzer", "afl-fuzz"}
WAYS = {
    "libfuzzer": [],
    "afl": ["--engine", "afl"],
    "32-bit": ["--bits", "32"],
}
# With these, both libraries have findings, and explaining those would take half the time.
QUIET = ["--without", "refusal", "--without", "jump", "--without", "zero"]
OTHER_ROWS = {
    "lab/2002": [ROOT / "tests/targets/lab/2002/mm.c"],
    "library/glibc": ["glibc", *QUIET],
    "library/jemalloc": ["jemalloc", *QUIET],
    "threads/slab": [*ALLOCATORS["slab"], "--threads", "4"],
    "threads/dropin": [*ALLOCATORS["dropin"], "--threads", "4"],
}


@dataclass(frozen=True)
class Side:
    """One of the two things that are compared."""
    tree: Path
    jobs: int = 1


def children_of(pid):
    return [int(word) for task in Path(f"/proc/{pid}/task").iterdir()
            for word in (task / "children").read_text().split()]


def ticks_of(pid):
    """With those of its children, living or not."""
    times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, times)) + sum(map(ticks_of, children_of(pid)))


def engine_seconds(campaign):
    """Waits for its end."""
    ticks = {}
    while campaign.poll() is None:
        with suppress(OSError):  # a process has just ended
            for pid in children_of(campaign.pid):
                if Path(f"/proc/{pid}/comm").read_text().strip() in ENGINE_PROGRAMS:
                    ticks[pid] = max(ticks.get(pid, 0), ticks_of(pid))
        time.sleep(0.05)
    return sum(ticks.values()) / os.sysconf("SC_CLK_TCK")


def calls_per_second(side, arguments, seconds, seed, by_the_clock):
    with tempfile.TemporaryDirectory() as out:
        command = [side.tree / "scripts/heapproof", "fuzz", *arguments, "--jobs", side.jobs,
                   "--seed", seed, "--time", seconds, "--out", out]
        cores = sorted(os.sched_getaffinity(0))[:side.jobs]
        campaign = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL,
                                    preexec_fn=partial(os.sched_setaffinity, 0, cores))
        used = engine_seconds(campaign)
        if campaign.returncode > 1:
            sys.exit(f"this failed: {shlex.join(campaign.args)}")
        summary = json.loads(Path(out, "summary.json").read_text())
    return summary["calls"] / (summary["seconds"] if by_the_clock else used)


def run_bare_loop(name, options):
    """The allocator has a campaign's sanitizers and coverage, and the loop has none."""
    source, checks = ALLOCATORS[name][0], "-fsanitize=address,undefined"
    renames = [f"-D{BARE_PREFIXES[name]}{function}=target_{function}" for function in (
        "malloc", "free", "calloc", "realloc", "memalign", "aligned_alloc", "malloc_usable_size")]
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.PIPE)
        run(["clang", "-w", "-O1", "-fno-builtin", checks, *renames, "-c", source,
             "-fsanitize-coverage=inline-8bit-counters,pc-table"])
        run(["clang", "-O2", f"-I{ROOT}/fuzz", "-c", ROOT / "tests/speed/bare_loop.c"])
        run(["clang", checks, "bare_loop.o", f"{source.stem}.o"])
        rates = [float(run(["./a.out", str(options.time), str(seed)]).stdout)
                 for seed in range(1, options.rounds + 1)]
    print(f"{'bare/' + name:<18}{statistics.median(rates) / 1e6:>8.2f}", flush=True)


def chosen_rows(options):
    allocators = {"yours": shlex.split(options.allocator)} if options.allocator else ALLOCATORS
    rows = {f"{way}/{name}": [*allocator, *flags]
            for way, flags in WAYS.items() for name, allocator in allocators.items()}
    rows |= {} if options.allocator else OTHER_ROWS
    return {name: arguments for name, arguments in rows.items()
            if any(fnmatch.fnmatch(name, pattern) for pattern in options.patterns)}


def compare(sides, options):
    print(f"{'M calls/s':<18}{'before':>8}{'after':>8}   ratio: median (least to most)")
    for name, arguments in chosen_rows(options).items():
        rounds = [[calls_per_second(side, arguments, options.time, seed, bool(options.jobs))
                   for side in sides] for seed in range(1, options.rounds + 1)]
        rates = "".join(f"{statistics.median(column) / 1e6:>8.2f}" for column in zip(*rounds))
        ratios = [after / before for before, after in rounds]
        print(f"{name:<18}{rates}   {statistics.median(ratios):.2f} ({min(ratios):.2f} to "
              f"{max(ratios):.2f})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="ROW",
                        help="a shell pattern, such as 'afl/*'")
    parser.add_argument("--against", default="HEAD", metavar="COMMIT", help="default HEAD")
    parser.add_argument("--jobs", type=int, metavar="N",
                        help="compare N jobs on N cores with one, and not two commits")
    parser.add_argument("--bare", action="store_true",
                        help="run a bare loop of random calls instead, as a yardstick")
    parser.add_argument("--allocator", metavar="'FILE... OPTION...'", help="in place of ours")
    parser.add_argument("--time", type=float, default=10, help="of each campaign (default 10)")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.bare:
        for name in BARE_PREFIXES:
            run_bare_loop(name, options)
        return
    if options.jobs:
        return compare([Side(ROOT), Side(ROOT, options.jobs)], options)
    with tempfile.TemporaryDirectory() as earlier:
        files = subprocess.run(["git", "archive", options.against], cwd=ROOT, check=True,
                               stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x", "-C", earlier], input=files, check=True)
        compare([Side(Path(earlier)), Side(ROOT)], options)


if __name__ == "__main__":
    main()
