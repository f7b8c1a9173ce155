"""Replays what earlier campaigns in the same folder found."""
from pathlib import Path

from ..findings.model import Finding, Symptom
from ..findings.needed import why_no_pass
from ..findings.store import Filed
from ..harness_tool import ToolRun
from .triage import SHRINK_SECONDS, Job, Unconfirmed, Triage


def replayed_in(
    triage: Triage, saved: Unconfirmed, name: str, passed_over: tuple[int, ...] = ()
) -> tuple[Finding, Job] | None:
    """Of the trace's findings of that rule, the one with the name, or else the last."""
    job = Job(saved, triage, 0, passed_over)
    finding = job.finding()
    is_shown = finding is not None and finding.is_confirmed
    is_another = finding is not None and name not in ("", finding.name)
    if finding and is_shown and not (is_another and job.has_more):
        return finding, job
    job.discard()
    return replayed_in(triage, saved, name, (*passed_over, job.site)) if is_shown else None


def replayed(
    triage: Triage, earlier: Finding, trace: Path, shown: Finding | Symptom
) -> tuple[Finding, Job] | None:
    own_build_first = sorted(triage.variants, key=lambda p: p.variant.name != earlier.build)
    for programs in own_build_first:
        if result := replayed_in(triage, Unconfirmed(trace, programs, shown.rule), shown.name):
            return result
    return None


def file_anew(triage: Triage, result: tuple[Finding, Job] | None) -> None:
    """The trace shows something that has no folder yet, and may now shrink further."""
    if result is None:
        return
    finding, job = result
    if triage.store.cause_of(finding) is None:
        saved = Unconfirmed(job.draft / "trace.txt", job.saved.programs, job.saved.rule)
        again = Job(saved, triage, SHRINK_SECONDS, job.passed_over)
        shrunk = again.finding()
        if shrunk is not None:
            triage.file(shrunk, again)
    job.discard()


def why_not_retested(triage: Triage, earlier: Finding, trace: Path) -> str | None:
    """For a finding that no longer shows. None if it is really fixed."""
    target = triage.variants[0].target
    if earlier.kind in target.options.allow:
        return f"--allow {earlier.kind} hides it"
    for stimulus in target.options.without.intersection(earlier.needs):
        return f"--without {stimulus} hides it"
    records = [ToolRun(each, ["replay", "findings"], [trace]).records()[0]
               for each in triage.variants]
    if records[0]["skipped"] or records[0]["changed"]:
        return "the target or the options now rule out part of its trace"
    return why_no_pass(trace, trace, target, records)


def resume(triage: Triage) -> None:
    store, leftovers = triage.store, []
    for earlier, origin in store.earlier():
        folder = store.out / earlier.folder
        result = replayed(triage, earlier, folder / "trace.txt", earlier)
        same_target = origin.target == store.origin.target
        if (
            result
            and same_target
            and (result[0].kind, result[0].counts) == (earlier.kind, earlier.counts)
        ):
            finding, job = result
            finding.folder, finding.also = earlier.folder, earlier.also
            finding.shrunk_from = earlier.shrunk_from
            store.update(finding, job.draft)
            store.keep(finding)
            triage.announce(finding, Filed.NEW)
            if finding.accepted:  # its symptoms are accepted only under their own names
                leftovers += [replayed(triage, earlier, folder / s.trace, s) for s in earlier.also]
            continue
        if origin == store.origin and earlier.is_confirmed and not earlier.is_steady:
            store.keep(earlier)  # nothing has changed, so it is still there
            triage.announce(earlier, Filed.NEW)
            continue
        if same_target and earlier.counts:
            if why := why_not_retested(triage, earlier, folder / "trace.txt"):
                store.not_retested.append((earlier, why))
            elif earlier.is_confirmed:
                store.fixed.append(earlier)
        leftovers.append(result)
        leftovers += [replayed(triage, earlier, folder / s.trace, s) for s in earlier.also]
    for result in leftovers:
        file_anew(triage, result)
