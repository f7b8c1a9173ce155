"""Runs the tools on a tree, for one machine and alignment."""
import os
import re
import shlex
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..errors import CannotRun
from ..tools import require
from .plan import Plan
from .tree import PROVERS, Tree

OLDEST_FRAMA_C = 25
TESTED_FRAMA_C = {25: "25", 34: "a development build of 34"}
DEFAULT_STEPS = 15_000_000


@dataclass(frozen=True)
class Configuration:
    bits: int = 64
    align: int = 8
    steps: int = DEFAULT_STEPS
    max_heap: int | None = None


class Runner:
    def __init__(self, tree: Tree, plan: Plan, configuration: Configuration) -> None:
        self.tree = tree
        self.plan = plan
        self.configuration = configuration
        self.running: set[subprocess.Popen[str]] = set()
        self.lock = threading.Lock()
        self.stopped = False
        # Nothing else is inherited: CPP, CPATH or FRAMAC_* would change what is proved.
        self.environment = {
            "PATH": os.pathsep.join([str(tree.top / "bin"), *os.get_exec_path()]),
            "HOME": str(tree.top),
            "TMPDIR": "/proc/self/cwd",  # the top, whose name Frama-C 34 would leave unquoted
            "WHY3CONFIG": f"{PROVERS}/why3.conf",
            "OCAMLRUNPARAM": "s=8M,o=400",  # Frama-C spends a third of its time collecting
            # z3 starts for each goal, and would spend most of an easy one on page faults.
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=33554432",
        }
        self.versions = {tool: self.version(tool) for tool in ("frama-c", "why3", "z3", "cvc5")}
        self.release = frama_c_release(self.versions["frama-c"])
        (tree.top / "bin").mkdir()
        for prover in ("z3", "cvc5"):  # Why3 starts them by name
            (tree.top / "bin" / prover).symlink_to(require(prover))
        share = self.output(["frama-c", "-no-autoload-plugins", "-print-share-path"]).strip()
        self.libc = f"{share}/libc"
        if self.release >= 27:  # its libc includes a header that it writes for each run
            (tree.top / "__fc_machdep.h").write_text(self.output(
                ["frama-c", "-no-autoload-plugins", *self.machine, "-print-machdep-header"]))
            (tree.top / "__fc_builtin_macros.h").touch()  # gcc has these already
        self.provers = re.findall(r'^shortcut = "(\w+)"', tree.read(f"{PROVERS}/why3.conf"), re.M)
        self.prover_files = tree.glob(f"{PROVERS}/*")
        self.link_drivers(tree.top / PROVERS, any(Path(share, "wp").rglob("memaddr.mlw")))

    def link_drivers(self, folder: Path, is_split: bool) -> None:
        (folder / "memory.gen").symlink_to("split_memory.gen" if is_split else "one_memory.gen")
        if [int(part) for part in re.findall(r"\d+", self.versions["why3"])] < [1, 7]:
            (folder / "why3").symlink_to(self.output(["why3", "--print-datadir"]).strip()
                                         + "/drivers")
        else:  # it searches its own folder too, and refuses a file that it finds twice
            for driver in folder.glob("*.drv"):
                driver.write_text(driver.read_text().replace('import "why3/', 'import "'))

    def version(self, tool: str) -> str:
        quick = ["-no-autoload-plugins"] if tool == "frama-c" else []
        text = self.output([tool, *quick, "--version"])
        number = re.search(r"\d+\.\d+\S*", text)
        return number[0] if number else text.strip()

    @property
    def machine(self) -> list[str]:
        return ["-machdep", f"gcc_x86_{self.configuration.bits}"]

    @property
    def compiler_flags(self) -> list[str]:
        limit = self.configuration.max_heap
        return [f"-DHP_ALIGN={self.configuration.align}", *[f"-DHP_MAX_HEAP={limit}"] * bool(limit),
                f"-DHP_FRAMA_C={self.release}", *(f"-I{folder}" for folder in self.plan.include)]

    def frama_c(self, source: str) -> list[str]:
        # A ghost array takes no memory, so it may be larger than a 32-bit machine.
        limits_arrays = self.release >= 29 and self.configuration.bits == 32
        return [
            "frama-c", "-no-autoload-plugins", "-load-module", "wp,rtegen,report", "-no-unicode",
            *["-c11"] * (self.release < 27), *self.machine, "-no-asm-contracts",
            *["-kernel-warn-key=too-large-array=inactive"] * limits_arrays,
            "-cpp-extra-args=" + shlex.join(self.compiler_flags).replace(",", "\\,"), source,
        ]

    @contextmanager
    def launch(self, command: list[str], errors: int = subprocess.STDOUT
               ) -> Iterator[subprocess.Popen[str]]:
        """The tool gets a process group of its own, so that its provers end with it."""
        with self.lock:
            if self.stopped:
                raise CannotRun("interrupted")
            process = subprocess.Popen(
                [require(command[0]), *command[1:]], cwd=self.tree.top, env=self.environment,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors,
                encoding="utf-8", errors="replace", process_group=0,
            )
            self.running.add(process)
        with process:
            try:
                yield process
            finally:
                with self.lock:
                    self.running.remove(process)
                    end_group(process)

    def output(self, command: list[str]) -> str:
        with self.launch(command, errors=subprocess.PIPE) as process:
            text, complaint = process.communicate()
        if process.returncode != 0:
            raise CannotRun(self.tree.shown(f"{command[0]} failed:\n{complaint or text}".strip()))
        return text

    def stop(self) -> None:
        with self.lock:
            self.stopped = True
            for process in self.running:
                end_group(process)


def frama_c_release(version: str) -> int:
    number = re.match(r"\d+", version)
    if number is None or int(number[0]) < OLDEST_FRAMA_C:
        raise CannotRun(f"the proofs need Frama-C {OLDEST_FRAMA_C} or later, and frama-c is "
                        f"version {version}")
    return int(number[0])


def end_group(process: subprocess.Popen[str]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def lines_of(process: subprocess.Popen[str]) -> IO[str]:
    assert process.stdout is not None
    return process.stdout
