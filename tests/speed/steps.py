"""make bench-steps: the Thumb-2 instructions of a free and a malloc on a Cortex-M4, at -Os.

To measure another allocator, give its sources and flags, and with -include a header that defines
START(memory, size), TAKE(size) and GIVE(block).
"""
import argparse
import os
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path

HERE = Path(__file__).resolve().parent
ALLOCATOR = HERE.parents[1] / "allocator"
OURS = [str(ALLOCATOR / "heap/heap.c"), f"-I{ALLOCATOR / 'include'}"]
COMPILERS = {"clang": ["clang", "--target=thumbv7em-none-eabi"],
             "gcc": ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"]}
WARM_UP, MEASURED = 500, 1000


def measure(compiler, live, arguments):
    """The instructions of each free and of each malloc, after the warm-up."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = [word for word in arguments if not word.endswith(".c")]
        for number, source in enumerate([HERE / "steps.c", *set(arguments) - set(flags)]):
            subprocess.run([*COMPILERS[compiler], "-Os", "-ffreestanding", "-ffunction-sections",
                            f"-DLIVE={live}", f"-DROUNDS={WARM_UP + MEASURED}", *flags, "-c",
                            source, "-o", folder / f"{number}.o"], check=True)
        subprocess.run(["ld.lld", "--gc-sections", *folder.glob("*.o"), "-o", folder / "steps"],
                       check=True)
        # With one instruction in each translated block, the log has a line for each one run.
        subprocess.run(["qemu-arm", "-d", "exec,nochain", "-D", folder / "log", folder / "steps"],
                       env=os.environ | {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"},
                       check=True)
        with open(folder / "log") as log:
            calls = [len(list(lines)) for is_driver, lines
                     in groupby(log, lambda line: line.endswith(" _start\n")) if not is_driver]
    assert len(calls) == 1 + 2 * (live + WARM_UP + MEASURED), "a call was inlined into _start"
    return calls[-2 * MEASURED::2], calls[-2 * MEASURED + 1::2]


def main():
    parser = argparse.ArgumentParser(usage="%(prog)s [FILE.c ... FLAG ...]", description=__doc__)
    arguments = parser.parse_known_args()[1] or OURS
    print("compiler  live blocks  mean of a pair  worst free  worst malloc")
    for compiler in COMPILERS:
        for live in (16, 256):
            frees, mallocs = measure(compiler, live, arguments)
            print(f"{compiler:8}  {live:11}  {sum(frees + mallocs) / MEASURED:14.0f}  "
                  f"{max(frees):10}  {max(mallocs):12}")


if __name__ == "__main__":
    main()
