"""What a trace needs in order to be tested at all. Without that, silence is not a pass."""
import re
from pathlib import Path
from typing import Any

from ..builder.programs import Programs
from ..builder.recorder import RECORDING
from ..paths import CORPUS
from ..tables import CUTS, RULES
from ..target.target import Target
from .model import Finding
from .store import stored_finding

NEEDS = "# needs "  # starts the last line of a saved trace
LONGEST_LINE = 200
CORPUS_ENTRY = re.compile(r"[0-9a-f]{40}|id:.*")


def options_for(finding: Finding, bits: int, threads: int) -> list[str]:
    options = [f"--threads {threads}"] if finding.build == "threads" else []
    options += [f"--bits {bits}"] if bits != 64 else []
    options += ["--max-steps"] if finding.rule == "max-steps" else []
    is_note = finding.rule in RULES and RULES[finding.rule].severity == "NOTE"
    return options + (["--strict"] if finding.counts and is_note else [])


def note_needed_options(trace: Path, programs: Programs, finding: Finding) -> None:
    target = programs.target
    if options := options_for(finding, target.bits, target.options.threads):
        with trace.open("a") as file:
            file.write(f"{NEEDS}{' '.join(options)}\n")


def needed_options(trace: Path, file: Path) -> str:
    """`file` has the trace's content."""
    with file.open("rb") as content:
        content.seek(max(0, file.stat().st_size - LONGEST_LINE))
        _, found, options = content.read().rpartition(NEEDS.encode())
    if found:
        return options.decode(errors="replace")
    finding, arguments = stored_finding(trace)  # format 1 did not write that line
    bits = 32 if re.search(r"--bits[ =]32", " ".join(arguments)) else 64
    return " ".join(options_for(finding, bits, 2)) if finding else ""


def is_in_corpus(trace: Path) -> bool:
    """A corpus serves every campaign, whatever its options."""
    return bool(CORPUS_ENTRY.fullmatch(trace.name)) or trace.resolve().is_relative_to(CORPUS)


def left_out(trace: Path, file: Path, target: Target, threads: int) -> str | None:
    """The option that the trace needs and did not get. `threads` is how many it names."""
    needed, options = needed_options(trace, file), target.options
    with file.open("rb") as content:
        is_recording = content.read(len(RECORDING)) == RECORDING
    is_incidental = is_recording or is_in_corpus(trace)  # and so are its threads
    named = re.search(r"--threads (\d+)", needed)
    if (named or (threads > 1 and not is_incidental)) and not options.names_threads:
        count = max(threads, int(named[1]) if named else 2)
        return f"--threads {count} (or --threads 1, to make all its calls on one thread)"
    if "--bits 32" in needed and target.bits != 32 and not options.bits:
        return "--bits 32"
    if "--max-steps" in needed and not options.max_steps:
        return "--max-steps N"
    return "--strict" if "--strict" in needed and not options.strict else None


def why_no_pass(
    trace: Path, file: Path, target: Target, records: list[dict[str, Any]]
) -> str | None:
    """For a trace that showed no finding. Takes the record of its replay in each build."""
    for record in records:
        if cause := record["cut_short"]:
            return f"it was cut short at call {record['calls']} ({cause}): {CUTS[cause]}"
    option = left_out(trace, file, target, records[0]["threads"])
    return f"it needs {option}" if option else None
