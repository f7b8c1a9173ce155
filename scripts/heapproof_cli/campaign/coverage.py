"""Which of the target's lines and branches a campaign reached, by llvm-cov on its corpus."""
import subprocess
from pathlib import Path

from ..builder.programs import Programs
from ..findings.decode import shown_path
from ..harness_tool import ToolRun
from ..paths import FUZZ
from ..tools import require
from .folders import Folders
from .summary import FileCoverage, Line

COVER_SECONDS = 120


def file_coverage(record: list[str]) -> FileCoverage:
    """From one record of lcov's format."""
    fields = [line.partition(":") for line in record]
    file = next(value for key, _, value in fields if key == "SF")
    text = Path(file).read_bytes().decode(errors="replace").split("\n")

    def line(number: str) -> Line:
        return Line(int(number), "".join(text[int(number) - 1:int(number)]).rstrip())

    lines = [value.split(",") for key, _, value in fields if key == "DA"]
    branches = [value.split(",") for key, _, value in fields if key == "BRDA"]
    unreached = [line(number) for number, count, *_ in lines if count == "0"]
    untaken = [line(number) for number, *_, count in branches if count in ("0", "-")]
    return FileCoverage(shown_path(file), len(lines), unreached, len(branches), untaken)


def measure_coverage(programs: Programs, folders: Folders) -> list[FileCoverage]:
    raw, merged = folders.work / "coverage.profraw", folders.work / "coverage.profdata"
    traces = [*folders.seeds.iterdir(), *folders.corpus.iterdir()]
    traces = [*{trace.name: trace for trace in traces}.values(), *folders.out.glob("findings/*/*.txt")]
    ToolRun(programs, ["cover"], traces, LLVM_PROFILE_FILE=str(raw).replace("%", "%%")).records(COVER_SECONDS)
    subprocess.run([require("llvm-profdata"), "merge", raw, "-o", merged], capture_output=True, check=True)
    command = [require("llvm-cov"), "export", "-format=lcov", f"-instr-profile={merged}", str(programs.tool)]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    records = output.decode(errors="surrogateescape").split("end_of_record\n")[:-1]
    files = [file_coverage(record.split("\n")) for record in records]
    return [file for file in files if not Path(file.file).absolute().is_relative_to(FUZZ)]
