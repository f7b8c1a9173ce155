"""Plants one fault at a time in the drop-in, and shows what a campaign makes of it."""
import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Fault:
    file: str
    right: str
    wrong: str
    options: tuple = ()

    def plant(self, folder):
        copy = Path(shutil.copytree(ROOT / "allocator", folder / "allocator"))
        text = (copy / "dropin" / self.file).read_text()
        assert text.count(self.right) == 1, f"{self.file} must have this once: {self.right}"
        (copy / "dropin" / self.file).write_text(text.replace(self.right, self.wrong))
        return copy


THREADS = ("--threads", "3")
FAULTS = {
    "cached-block-stays-marked": Fault(
        "cache.h", "    unmark(kind, payload);", "    if (kind == FINE) unmark(kind, payload);"),
    "medium-list-too-small": Fault("cache.c", "[list]) >= size)", "[list]) + 16 >= size)"),
    "inbox-keeps-its-list": Fault("region.c", "    inbox->lists[size_class] = NULL;\n", ""),
    "move-keeps-the-old-home": Fault("homes.c", "count_resident(resident, kind, -1);", ""),
    "discard-takes-the-links": Fault("idle.c", "(links(heap, b) + 1)", "links(heap, b)"),
    "refused-remap-loses-block": Fault("large.c", "enter((uintptr_t)payload, had, alignment);", ""),
    "calloc-trusts-old-pages": Fault("malloc.c", "memset(payload, 0, from - start)", "payload"),
    "exit-keeps-the-cache": Fault(
        "cache.c", "    cache_empty();\n    homes_limit", "    homes_limit"),
    "exit-is-not-noticed": Fault("cache.c", "&exit_key, cache_close", "&exit_key, NULL", THREADS),
    "size-read-with-tag": Fault(
        "region.h", "((const uint32_t *)payload)[-2]",
        "(uint32_t)((const volatile uint64_t *)payload)[-1]"),
}


def first_finding(fault, *options):
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "out"
        command = [ROOT / "scripts/heapproof", "fuzz", "dropin", "--first", "--out", out]
        command += ["--source", fault.plant(Path(name)), *fault.options, *options]
        done = subprocess.run(command, stdout=subprocess.DEVNULL)
        if done.returncode not in (0, 1):
            sys.exit("the campaign could not run")
        return next(iter(json.loads((out / "summary.json").read_text())["findings"]), None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to fuzz.")
    parser.add_argument("--only", action="append", choices=FAULTS)
    arguments, options = parser.parse_known_args()
    missed = False
    for name in arguments.only or FAULTS:
        found = first_finding(FAULTS[name], "--time", "60", *options)
        missed |= found is None
        verdict = found and f"{found['seconds']:.1f} s, {found['calls']} calls, {found['message']}"
        print(f"{name}: {verdict or 'MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
