"""make mutants: plants faults in the allocators, and gives each to the prover and to the fuzzer.

Exits 1 if either accepts a mutant that survivors.toml does not explain.
"""
import argparse
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

HERE = Path(__file__).resolve().parent
sys.dont_write_bytecode = True
sys.path[:1] = [str(HERE.parent), str(HERE.parents[1] / "scripts")]

from heapproof_cli.errors import CannotRun  # noqa: E402
from heapproof_cli.paths import ALLOCATOR, ROOT  # noqa: E402
from mutants import generate  # noqa: E402
from mutants.judges import Fuzzer, Prover  # noqa: E402

NOT_ASKED = "not asked"
# One of each kind and each allocator, in functions that are quick to prove.
FEW = [
    "bump_padding: with `address / alignment` in place of `address % alignment`",
    "bin_for: with `5` in place of `4`",
    "hp_aligned_set_max: without `aligned->max = max`",
    "hp_buddy_free: does nothing",
]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--few", action="store_true", help=f"only {len(FEW)} quick mutants, as in CI")
    add("--count", type=int, default=50,
        help="how many generated faults for each allocator (default %(default)s)")
    add("--only", metavar="REGEX", default="", help="only mutants whose name matches")
    add("--judge", choices=("prover", "fuzzer"), help="only this judge")
    add("--time", type=int, default=10, metavar="SECONDS",
        help="the longest that a campaign runs (default %(default)s)")
    add("--verdicts", type=Path, default=ROOT / "build/mutants.json", metavar="FILE",
        help="where verdicts are kept, so that a run can resume")
    return parser.parse_args()


def plant(mutant, folder):
    shutil.copytree(ALLOCATOR, folder, dirs_exist_ok=True)
    (folder / mutant.file).write_text(mutant.text)
    return folder


def compiles(mutant, folder):
    """A fault that the compiler rejects would be no test of the judges."""
    plant(mutant, folder)
    return subprocess.run(["clang", "-fsyntax-only", "-Werror=uninitialized", "-Iinclude",
                           *(folder / mutant.allocator).glob("*.c")],
                          cwd=folder, capture_output=True).returncode == 0


def choose(options, folder):
    faults, lazy = generate.shuffled(generate.faults()), generate.written_versions()
    if options.few:
        by_name = {mutant.name: mutant for mutant in faults + lazy}
        return [by_name[name] for name in FEW]
    faults, lazy = ([mutant for mutant in group if re.search(options.only, mutant.name)]
                    for group in (faults, lazy))
    return [mutant for allocator in generate.ALLOCATORS for mutant in islice(
        (mutant for mutant in faults if mutant.allocator == allocator and compiles(mutant, folder)),
        options.count)] + lazy


def verdict(judge, mutant, folder):
    """Why the judge rejects the mutant, or "". Some faults show in one configuration only."""
    if mutant.kind == "subtle" and judge.name == "fuzzer":
        return NOT_ASKED
    plant(mutant, folder)
    for number, configuration in enumerate(judge.configurations):
        if objection := judge.objection(mutant, folder, configuration):
            where = f" ({configuration.bits} bits, align {configuration.align})"
            return objection + (where if number > 0 else "")
    return ""


def try_all(mutants, judges, store, folder):
    kept = json.loads(store.read_text()) if store.exists() else {}
    store.parent.mkdir(parents=True, exist_ok=True)
    for number, mutant in enumerate(mutants, 1):
        keys = [f"{judge.fingerprint(mutant)} {mutant.name}" for judge in judges]
        for judge, key in zip(judges, keys):
            if key not in kept:
                kept[key] = verdict(judge, mutant, folder)
                store.with_suffix(".new").write_text(json.dumps(kept, indent=0))
                store.with_suffix(".new").replace(store)
                print(f"{number}/{len(mutants)} {mutant.name}  {judge.name}: "
                      f"{kept[key] or 'survived'}", file=sys.stderr)
        yield mutant, [kept[key] for key in keys]


def show(rows, judges):
    """Returns how many survivors have no explanation."""
    survivors = tomllib.loads((HERE / "survivors.toml").read_text())["survivor"]
    reasons = {name: entry["why"] for entry in survivors for name in entry["mutants"]}
    table = Table("mutant", *(judge.name for judge in judges), "why it may survive", box=box.SIMPLE)
    unexplained = 0
    for mutant, verdicts in sorted(rows, key=lambda row: (row[0].allocator, row[0].name)):
        reason = "" if all(verdicts) else reasons.get(mutant.name, "UNEXPLAINED")
        unexplained += reason == "UNEXPLAINED"
        table.add_row(mutant.name, *(text or "survived" for text in verdicts), reason)
    Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
    asked = [[row[1][column] for row in rows if row[1][column] != NOT_ASKED]
             for column in range(len(judges))]
    caught = [f"the {judge.name} caught {sum(map(bool, verdicts))} of {len(verdicts)}"
              for judge, verdicts in zip(judges, asked)]
    print(f"{len(rows)} mutants: {', '.join(caught)}; {unexplained} survive unexplained")
    return unexplained


def main():
    options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        judges = [Prover(stack)] if options.judge != "fuzzer" else []
        judges += [Fuzzer(options.time)] if options.judge != "prover" else []
        rows = list(try_all(choose(options, folder), judges, options.verdicts, folder))
    if not rows:
        raise SystemExit("no mutant was chosen")
    return 1 if show(rows, judges) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CannotRun, KeyboardInterrupt) as error:
        sys.exit(str(error) or "interrupted; run again to resume")
