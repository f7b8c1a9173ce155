"""The bare heap's code size, and the most instructions that one call takes."""
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCES = [ROOT / "allocator/heap" / name for name in ("heap.c", "payload.c", "trim.c")]
CC = ["cc", "-DHP_ALIGN=16", f"-I{ROOT / 'allocator/include'}", "-fno-asynchronous-unwind-tables"]

# Goes before every instruction. It leaves the flags, the stack and all registers as they were.
COUNT_ONE = """\
\tmovq %rax, saved_register(%rip)
\tmovq instructions(%rip), %rax
\tleaq 1(%rax), %rax
\tmovq %rax, instructions(%rip)
\tmovq saved_register(%rip), %rax
"""


def code_sizes(folder):
    sizes = {}
    for level in ("-O2", "-Os"):
        subprocess.run([*CC, level, "-r", *SOURCES, "-o", folder / "heap.o"], check=True)
        table = subprocess.check_output(["size", folder / "heap.o"], text=True)
        sizes[level] = int(table.splitlines()[1].split()[0])
    return sizes


def most_instructions(folder, calls=3_000_000):
    """For each function, in a call that does not grow the heap and in one that does."""
    together = "".join(f'#include "{source}"\n' for source in SOURCES)
    assembly = subprocess.check_output([*CC, "-O2", "-S", "-xc", "-", "-o", "-"], input=together,
                                       text=True)
    (folder / "counted.s").write_text(re.sub(r"(?m)^(?=\t[a-z])", COUNT_ONE, assembly))
    command = [*CC, "-O2", f"-I{ROOT / 'fuzz'}", HERE / "heap_costs.c", folder / "counted.s"]
    subprocess.run([*command, "-o", folder / "costs"], check=True)
    lines = subprocess.check_output([folder / "costs", str(calls)], text=True).splitlines()
    return {name: (int(steady), int(growing)) for name, steady, growing in map(str.split, lines)}
