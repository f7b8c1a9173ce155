"""The drop-in beside other allocators and the bare heap. docs/measurements.md has the method."""
import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

from dropin import heap_costs  # noqa: E402
from heapproof_cli.target.libraries import find_library  # noqa: E402

INPUTS = HERE / "workloads"
DROPIN, BARE = "drop-in", "bare heap"
MOST_MEAN_TIME, MOST_TIME, MOST_MEMORY = 0.85, 1.15, 1.1


@dataclass(frozen=True)
class Workload:
    name: str
    command: tuple
    has_threads: bool = False


def workloads(patterns):
    return [
        Workload("python3", ("PYTHONMALLOC=malloc", sys.executable, INPUTS / "records.py")),
        Workload("perl", ("perl", INPUTS / "index.pl")),
        Workload("jq", ("jq", "-nf", INPUTS / "groups.jq")),
        Workload("sqlite3", ("sqlite3", "-init", os.devnull, ":memory:", ".read orders.sql")),
        Workload("g++", ("g++", "-O1", "-S", "-o", "-", "containers.cpp")),
        Workload("small churn", (patterns, "churn")),
        Workload("trees", (patterns, "trees")),
        Workload("mixed sizes", (patterns, "mixed")),
        Workload("growing realloc", (patterns, "growing")),
        Workload("two threads", (patterns, "independent"), has_threads=True),
        Workload("producer, consumer", (patterns, "pipeline"), has_threads=True),
    ]


def untuned_workloads(folder):
    """These give the published figure, so never judge a change by them."""
    subprocess.run(["c++", "-O2", INPUTS / "untuned/map.cpp", "-o", folder / "map"], check=True)
    commands = [
        "z3 untuned/factors.smt2",
        "cvc5 --full-saturate-quant --rlimit=80000 untuned/queues.smt2",
        "clang++ -O1 -S -o - untuned/map.cpp",
        "cmake -P untuned/lists.cmake",
        "gawk -f untuned/words.awk",
        "node untuned/buffers.js",
        "ruby untuned/orders.rb",
        "tclsh untuned/ledger.tcl",
    ]
    programs = [Workload(words[0], tuple(words)) for words in map(str.split, commands)]
    return [*programs, Workload("std::map", (folder / "map",))]


def build_patterns(folder):
    command = ["cc", "-O2", "-fno-builtin", "-pthread", f"-I{ROOT / 'fuzz'}", INPUTS / "patterns.c"]
    subprocess.run([*command, "-o", folder / "patterns"], check=True)
    return folder / "patterns"


def build_bare(folder):
    command = ["cc", "-O2", "-flto", "-shared", "-fPIC", "-fvisibility=hidden", "-DHP_ALIGN=16"]
    command += [f"-I{ROOT / 'allocator/include'}", *sorted(ROOT.glob("allocator/heap/*.c"))]
    subprocess.run([*command, HERE / "bare.c", "-o", folder / "bare.so"], check=True)
    return folder / "bare.so"


def link_to(library, folder):
    """LD_PRELOAD splits at spaces and colons, which the path of a checkout may have."""
    (folder / library.name).symlink_to(library)
    return folder / library.name


@dataclass(frozen=True)
class Sample:
    seconds: float
    kibibytes: int
    output: bytes


def measure(workload, library, folder, cpu_time):
    """A child's peak starts at its parent's size, so the small time(1) is the parent."""
    command = ["time", "-f", "%M", "-o", folder / "peak", "env", f"LD_PRELOAD={library}"]
    start = time.perf_counter()
    with subprocess.Popen([*command, *workload.command], cwd=INPUTS, stdout=subprocess.PIPE) as run:
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime if cpu_time else time.perf_counter() - start
    if status != 0:
        sys.exit(f"{workload.name} fails with LD_PRELOAD={library}")
    return Sample(seconds, int((folder / "peak").read_text()), output)


def run_interleaved(chosen, libraries, folder, options):
    """samples[workload][allocator] has one for each round. The order turns with the rounds."""
    samples = {workload.name: {} for workload in chosen}
    names = list(libraries)
    for number in range(options.rounds):
        print(f"round {number + 1} of {options.rounds}", file=sys.stderr)
        turn = number % len(names)
        for workload in chosen:
            row = samples[workload.name]
            for name in names[turn:] + names[:turn]:
                if not (name == BARE and workload.has_threads):
                    sample = measure(workload, libraries[name], folder, options.cpu_time)
                    row.setdefault(name, []).append(sample)
            if len({taken[-1].output for taken in row.values()}) != 1:
                sys.exit(f"the output of {workload.name} depends on the allocator")
    return samples


def ratios(row, name, field):
    return [getattr(a, field) / getattr(b, field) for a, b in zip(row[name], row["glibc"])]


def with_spread(values):
    return f"{median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def print_row(cells):
    print(f"| {' | '.join(cells)} |")


def print_table(title, samples, names, field, absolute):
    """Returns the drop-in's geometric mean and its worst median."""
    print()
    print_row([title, "glibc", *names])
    print("|---" * (len(names) + 2) + "|")
    for workload, row in samples.items():
        base = absolute(median(getattr(sample, field) for sample in row["glibc"]))
        cells = [with_spread(ratios(row, n, field)) if n in row else "" for n in names]
        print_row([workload, base, *cells])
    columns = {n: [ratios(row, n, field) for row in samples.values() if n in row] for n in names}
    means = {n: [geometric_mean(one_round) for one_round in zip(*columns[n])] for n in names}
    cells = [with_spread(means[n]) if means[n] else "" for n in names]
    print_row(["**geometric mean**", "", *cells])
    return median(means[DROPIN]), max(map(median, columns[DROPIN]))


def print_heap_costs(folder):
    sizes = heap_costs.code_sizes(folder)
    print()
    print_row(["Bare heap", "Most instructions", "When it grows", "Code"])
    print("|---" * 4 + "|")
    for call, (steady, growing) in heap_costs.most_instructions(folder).items():
        print_row([f"`{call}`", str(steady), str(growing or ""), ""])
    code = ", ".join(f"{size:,} bytes at `{level}`" for level, size in sizes.items())
    print_row(["all calls", "", "", code])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="only those whose names start like this")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not quiet")
    parser.add_argument("--quick", action="store_true", help="only the drop-in and glibc")
    parser.add_argument("--untuned", action="store_true", help="programs that no tuning has seen")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        starts = tuple(options.workloads or [""])
        known = untuned_workloads(folder) if options.untuned else workloads(build_patterns(folder))
        chosen = [workload for workload in known if workload.name.startswith(starts)]
        if not chosen:
            parser.error("no workload has such a name")
        libraries = {"glibc": "", DROPIN: link_to(ROOT / "build/libheapproof-malloc.so", folder)}
        if not options.quick:
            others = ("tcmalloc" if options.untuned else "jemalloc", "mimalloc")
            libraries |= {other: find_library(other, 64) for other in others}
        if not (options.quick or options.untuned):
            libraries[BARE] = build_bare(folder)
        samples = run_interleaved(chosen, libraries, folder, options)
        names = list(libraries)[1:]
        title = "CPU time" if options.cpu_time else "Time"
        mean, slowest = print_table(title, samples, names, "seconds", "{:.2f} s".format)
        _, largest = print_table(
            "Peak memory", samples, names, "kibibytes", lambda peak: f"{peak / 1024:.1f} MiB"
        )
        if BARE in libraries:
            print_heap_costs(folder)
    print()
    for what, value, most in [
        ("mean time", mean, MOST_MEAN_TIME),
        ("worst time", slowest, MOST_TIME),
        ("worst peak memory", largest, MOST_MEMORY),
    ]:
        print(f"{what}: {value:.2f}, {'within' if value <= most else 'ABOVE'} the goal of {most}")


if __name__ == "__main__":
    main()
