"""The generations of the malloc lab, and how to tell which one a hand-in was written for."""
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..c_text import code_of
from ..errors import CannotRun
from ..paths import LAB_FILES
from ..tools import reply, require

# The lab's own support files. The harness takes their place.
DRIVER_FILES = {
    "mdriver.c", "memlib.c", "fsecs.c", "fcyc.c", "clock.c", "ftimer.c", "stree.c", "mm-naive.c",
    "mm-textbook.c", "mm-baseline.c",
}


@dataclass(frozen=True)
class Lab:
    generation: int
    bits: int
    alignment: int
    heap_limit: int
    frees_null: bool  # the first hand-out defines mm_free for its own blocks only
    needs_checker: bool = False  # its driver is known to call mm_checkheap


LABS = {
    2002: Lab(2002, 32, 8, 20 << 20, frees_null=False),
    2015: Lab(2015, 64, 8, 100 << 20, frees_null=True),
    2016: Lab(2016, 64, 16, 100 << 20, frees_null=True, needs_checker=True),
}


def detect_lab(sources: list[Path]) -> Lab | None:
    code = code_of(*sources)
    if not re.search(r"\bmm_init\b", code) or not re.search(r"\bmem_sbrk\b|memlib\.h", code):
        return None
    if re.search(r"\b(bool|_Bool)\s+mm_init\b", code):
        return LABS[2016]
    if re.search(r"\bteam_t\b", code) and not re.search(r"\bDRIVER\b", code):
        return LABS[2002]
    if re.search(r"\bDRIVER\b|\bmm_calloc\b|\bmm_checkheap\b", code):
        return LABS[2015]
    return LABS[2002]


def lab_bits(lab: Lab, sources: list[Path]) -> int:
    """Many courses have moved the 2002 lab to 64 bits, which only its Makefile tells."""
    makefile = sources[0].with_name("Makefile")
    text = re.sub(r"#.*", "", makefile.read_text(errors="replace")) if makefile.is_file() else ""
    if "mdriver" not in text:
        return lab.bits
    return 32 if "-m32" in text else 64


def as_the_course_set_it(lab: Lab, sources: list[Path], bits: int) -> Lab:
    """The driver takes its alignment and heap limit from config.h, and courses edit both."""
    config, driver = sources[0].with_name("config.h"), sources[0].with_name("mdriver.c")
    if driver.is_file():
        lab = replace(lab, needs_checker="mm_checkheap" in code_of(driver))
    if not config.is_file() or not re.search(r"ALIGNMENT|MAX_\w*HEAP", code_of(config)):
        return lab
    listing = reply(require("clang"), f"-m{bits}", "-w", "-S", "-emit-llvm", "-o", "-", "-DDRIVER",
                    "-include", "stddef.h", "-include", "stdint.h", "-include", str(config),
                    str(LAB_FILES / "course_settings.c"))
    if error := re.search(r"error: (.*)", listing):
        raise CannotRun(f"{config}: cannot work out the lab's settings: {error[1]}")
    settings = re.findall(r"@course_(\w+) .* i64 (-?\d+)", listing)
    found = {name: int(value) for name, value in settings}
    lab = replace(lab, alignment=found.get("alignment", lab.alignment),
                  heap_limit=found.get("heap_limit", lab.heap_limit))
    if lab.alignment <= 0 or lab.alignment.bit_count() != 1 or lab.heap_limit <= 0:
        raise CannotRun(f"{config}: ALIGNMENT must be a power of two, and the heap limit above 0")
    return lab


def lab_flags(lab: Lab, sources: list[Path]) -> list[str]:
    """The width of mem_sbrk's argument follows the hand-in's own memlib.h, if it has one."""
    headers = [source.with_name("memlib.h") for source in sources]
    declared = re.search(r"mem_sbrk\s*\(\s*(\w+)", code_of(*filter(Path.is_file, headers)))
    takes_int = declared[1] == "int" if declared else lab.generation < 2016
    flags = [f"-DHEAPPROOF_LAB={lab.generation}"]
    flags += ["-DDRIVER"] if lab.generation > 2002 else []
    return flags + (["-Dmem_sbrk=mem_sbrk_int"] if takes_int else [])
