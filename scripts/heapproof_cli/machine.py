"""All that the command knows of the processor. The harness's side is fuzz/base/machine.h."""
import os
import platform
from dataclasses import dataclass
from functools import cache

from .errors import CannotRun


@dataclass(frozen=True)
class Machine:
    name: str  # as uname, clang's target and the sanitizers' runtimes have it
    object_format: str  # as binutils name it
    emulation: str  # for ld -m
    rust_target: str
    platforms: tuple[str, ...]  # what the dynamic loader may put for $PLATFORM in LD_PRELOAD
    atomic_instruction: str  # a pattern for objdump's listing
    compared_number: str  # another. Each group has hexadecimal digits, and names how they are read
    outside_instruction: str  # another, for those that ask the real machine. Its group is the name
    harness_flags: tuple[str, ...] = ()


X86_ATOMIC = r":\s+(lock\b|xchg\w*\s.*\()"
# A test for a range starts by subtracting its lower end.
X86_COMPARED = (r"\b(?:(?:cmp[lqw]?\s+\$|movabs\s+\$|lea\s+-)0x(?P<plain>\w+)(?:,|\(%(?![re][sb]p))"
                r"|add\s+\$0xffff(?:ffffffff)?(?P<negative>\w{4}),)")
ARM_ATOMIC = (r":\s+(lda?x[rp]|stl?x[rp]|cas|swp|(ld|st)(add|clr|eor|set)|ldar|stlr)\w*\s"
              r"|\s__aarch64_(cas|swp|ld)")
# Above 4095, a number is shifted, or is first moved into a register.
ARM_COMPARED = (r"\b(?:cmp|cmn|subs?|mov)\s+(?:[xw]\d+, )+"
                r"#0x(?:(?P<pages>\w+), lsl #12|(?P<plain>\w+)\b(?!,))")
X86_OUTSIDE = r":\s+(syscall|sysenter|int +\$0x80|rdrand|rdseed|rdpid|rdpmc|wrpkru|xbegin)\b"
ARM_OUTSIDE = r"(?::\s+|mrs\s+\w+, )(svc|cntvct_el0|rndr)\b"

# By uname's machine, and then by word size.
MACHINES = {
    "x86_64": {
        64: Machine("x86_64", "elf64-x86-64", "elf_x86_64", "x86_64-unknown-linux-gnu",
                    ("x86_64", "haswell", "xeon_phi"), X86_ATOMIC, X86_COMPARED, X86_OUTSIDE),
        # Whatever runs a 64-bit system has SSE2, which the patterns in blocks need to be quick.
        32: Machine("i386", "elf32-i386", "elf_i386", "i686-unknown-linux-gnu", ("i686", "i586"),
                    X86_ATOMIC, X86_COMPARED, X86_OUTSIDE, ("-m32", "-msse2")),
    },
    "aarch64": {
        64: Machine("aarch64", "elf64-littleaarch64", "aarch64linux", "aarch64-unknown-linux-gnu",
                    ("aarch64",), ARM_ATOMIC, ARM_COMPARED, ARM_OUTSIDE),
    },
}
PROCESSOR = platform.machine()
PAGE_BYTES = os.sysconf("SC_PAGESIZE")
WORD_SIZES = tuple(MACHINES.get(PROCESSOR, ()))


@cache
def machine(bits: int = 64) -> Machine:
    if not WORD_SIZES:
        raise CannotRun(f"heapproof runs on {' and '.join(MACHINES)}, and this is {PROCESSOR}")
    if bits not in WORD_SIZES:
        raise CannotRun(f"a {bits}-bit target needs an x86-64 machine, and this is {PROCESSOR}. "
                        "If the allocator also works with 8-byte pointers, use --bits 64")
    return MACHINES[PROCESSOR][bits]
