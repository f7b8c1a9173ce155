"""make coverage: shows that a campaign from the seeds takes every branch of the heap."""
import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A campaign that reached the trap would end with a finding. tests/heap/test_firmware.c takes it.
TRAP = ("if (heap->on_misuse == NULL)", "__builtin_trap();")


def campaign(seconds):
    with tempfile.TemporaryDirectory() as out:
        command = [ROOT / "scripts/heapproof", "fuzz", "--time", str(seconds), "--seed", "1",
                   "--strict", "--out", out]
        if status := subprocess.run(command).returncode:
            sys.exit(status)
        return json.loads(Path(out, "summary.json").read_text())["coverage"]


def judge(files):
    """Prints a line for each file and each gap. True if there is none."""
    missed = 0
    for file in (file for file in files if file["branches"]):
        print(f"{file['file']}: {file['branches'] - len(file['untaken'])} of {file['branches']} "
              f"branches, {file['lines'] - len(file['unreached'])} of {file['lines']} lines")
        for line in file["untaken"] + file["unreached"]:
            if line["text"].strip() in TRAP:
                continue
            missed += 1
            print(f"  missed at line {line['number']}: {line['text'].strip()}")
    return missed == 0 and any(file["branches"] for file in files)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=int, default=60, metavar="SECONDS")
    complete = judge(campaign(parser.parse_args().time))
    print("every branch was taken" if complete else "the campaign missed a branch")
    sys.exit(0 if complete else 1)
