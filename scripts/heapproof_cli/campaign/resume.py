"""Replays what earlier campaigns in the same folder found."""
from dataclasses import replace
from pathlib import Path

from ..findings.model import Finding, Symptom
from ..findings.needed import why_no_pass
from ..findings.store import Filed
from ..harness_tool import ToolRun
from .sightings import Sighting
from .triage import SHRINK_SECONDS, Job, Triage


def replayed_in(triage: Triage, saved: Sighting, name: str) -> tuple[Finding, Job] | None:
    """Of the trace's findings of that rule, the one with the name, or else the last."""
    job = Job(saved, triage, 0)
    finding = job.finding()
    is_shown = finding is not None and finding.is_confirmed
    is_another = finding is not None and name not in ("", finding.name)
    if finding and is_shown and not (is_another and job.has_more):
        return finding, job
    job.discard()
    further = replace(saved, other_sites=(*saved.other_sites, job.site))
    return replayed_in(triage, further, name) if is_shown else None


def replayed(
    triage: Triage, earlier: Finding, trace: Path, shown: Finding | Symptom
) -> tuple[Finding, Job] | None:
    own_build_first = sorted(triage.variants, key=lambda p: p.variant.name != earlier.build)
    for programs in own_build_first:
        if result := replayed_in(triage, Sighting(trace, programs, shown.rule), shown.name):
            return result
    return None


def file_anew(triage: Triage, result: tuple[Finding, Job] | None) -> None:
    """The trace shows something that has no folder yet, and may now shrink further."""
    if result is None:
        return
    finding, job = result
    if triage.store.cause_of(finding) is None:
        again = Job(replace(job.saved, path=job.draft / "trace.txt"), triage, SHRINK_SECONDS)
        shrunk = again.finding()
        if shrunk is not None and shrunk.is_confirmed:
            job.discard()
            finding, job = shrunk, again
    triage.file(finding, job)


def keep_symptoms(
    triage: Triage, finding: Finding, earlier: Finding, has_changed: bool
) -> list[tuple[Finding, Job]]:
    """Gives the finding its earlier symptoms, under the names that they now have. Returns those
    that cannot stay with it, since only one of the two is accepted."""
    store, apart = triage.store, []
    for symptom in earlier.also:
        trace = store.out / earlier.folder / symptom.trace
        result = replayed(triage, earlier, trace, symptom) if has_changed else None
        name = result[0].name if result else symptom.name
        if result and store.excuses(result[0]) != finding.accepted:
            apart.append(result)
        elif store.holder_of(name) is None:
            finding.also.append(replace(symptom, name=name))
            store.seen_names.update([name] if result else [])
    return apart


def why_not_retested(triage: Triage, earlier: Finding, trace: Path) -> str | None:
    """For a finding that no longer shows. None if it is really fixed."""
    target = triage.variants[0].target
    if earlier.kind in target.options.allow:
        return f"--allow {earlier.kind} hides it"
    if earlier.kind == "regression" and not triage.earlier:
        return "it needs --against"
    if earlier.rule == "max-steps" and not target.options.max_steps:
        return "it needs --max-steps"
    for stimulus in target.options.without.intersection(earlier.needs):
        return f"--without {stimulus} hides it"
    records = [ToolRun(each, ["replay", "findings"], [trace]).records()[0]
               for each in triage.variants]
    # Only the build for threads, which is the last, runs a thread's destructors.
    record = records[-1] if earlier.build == "threads" else records[0]
    if record["skipped"] or record["changed"]:
        return "the target or the options now rule out part of its trace"
    return why_no_pass(trace, trace, target, records)


def resume(triage: Triage) -> None:
    store = triage.store
    leftovers: list[tuple[Finding, Job] | None] = []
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
            if store.holder_of(finding.name) is None:
                finding.folder, finding.shrunk_from = earlier.folder, earlier.shrunk_from
                finding.seconds = earlier.seconds
                store.keep(finding)
                has_changed = origin != store.origin or finding.name != earlier.name
                leftovers += keep_symptoms(triage, finding, earlier,
                                           has_changed or triage.may_excuse)
                store.update(finding, job.draft)
                triage.announce(finding, Filed.NEW)
                continue
        elif origin == store.origin and earlier.is_confirmed and not earlier.is_steady:
            store.keep(earlier)  # nothing has changed, so it is still there
            triage.announce(earlier, Filed.NEW)
            continue
        elif same_target and earlier.counts:
            if why := why_not_retested(triage, earlier, folder / "trace.txt"):
                store.not_retested.append((earlier, why))
            elif earlier.is_confirmed:
                store.fixed.append(earlier)
        leftovers.append(result)
        leftovers += [replayed(triage, earlier, folder / s.trace, s) for s in earlier.also]
    for result in leftovers:
        file_anew(triage, result)
