"""What --against adds to a campaign."""
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from ..builder.checked import build_alone, measured_build
from ..builder.programs import Built, Programs
from ..builder.recipe import MEASURED, Variant
from ..builder.run_tool import in_parallel
from ..costs.earlier import EarlierSources, earlier_targets
from ..costs.measure import Limits, measure
from ..costs.versions import Version, regressions_and_improvements
from ..errors import CannotRun
from ..findings.model import Finding, Suspect
from ..findings.suspects.changes import changes_in, with_changes_first
from ..harness_tool import ToolRun
from ..report.summary import Against
from ..tables import RULES
from .coverage import lines_not_run
from .folders import Folders

BLOCKS = 2000
# Both versions must stop at the same line, whatever their speed.
SAME_LINES = Limits(lines=10_000, lines_with_costs=10_000, work=1 << 24)


class EarlierVersion:
    def __init__(self, name: str, built: Built) -> None:
        self.name, self.default = name, built.variants[0]
        self.folder = self.default.folder.parent / "earlier"
        self.sources = EarlierSources(self.folder / "tree")
        self.new, self.old = in_parallel([lambda: measured_build(built), self.first_build])
        self.builds = {self.old.variant: self.old}
        self.search: Future[tuple[dict[str, str], list[str]]] | None = None
        self.improvements: list[str] = []
        self.versions = Version(self.old, BLOCKS), Version(self.new, BLOCKS)

    def first_build(self) -> Programs:
        errors, variant = [], self.default.variant if self.default.target.library else MEASURED
        for number, target in enumerate(earlier_targets(self.name, self.default, self.sources)):
            try:
                return build_alone(target, variant, self.folder / str(number))
            except CannotRun as error:
                errors.append(str(error).replace(str(self.sources.tree), ""))
        raise CannotRun(f"--against {self.name}: in that version, {errors[0]}")

    def build_of(self, variant: Variant) -> Programs:
        if variant not in self.builds:
            self.builds[variant] = build_alone(self.old.target, variant, self.old.folder.parent)
        return self.builds[variant]

    def start_search(self) -> None:
        self.search = ThreadPoolExecutor(1).submit(regressions_and_improvements, *self.versions)

    def stop_search(self) -> None:
        for version in self.versions:
            version.is_stopped = True
        wait(filter(None, [self.search]))

    def hand_over_regressions(self, folders: Folders) -> None:
        """Once the search has ended. Triage takes them like any input that has broken a rule."""
        if self.search is None or not self.search.done():
            return
        (traces, self.improvements), self.search = self.search.result(), None
        for rule, text in traces.items():
            folders.save_for_triage(self.new.variant.name, rule, text.encode())

    def has_too(self, finding: Finding, programs: Programs, trace: Path) -> bool:
        """The same damage may show there under another rule."""
        with suppress(CannotRun):
            [record] = ToolRun(self.build_of(programs.variant), ["replay", "findings"],
                               [trace]).records()
            return any(each["rule"] == finding.rule or each["fatal"] and finding.fatal and all(
                "DAMAGE" in RULES[rule].traits for rule in (each["rule"], finding.rule))
                for each in record.get("findings", []))
        return False

    @cached_property
    def changes(self) -> list[Suspect]:
        return changes_in(self.default, self.sources.place_of, self.name)

    def judge(self, finding: Finding, programs: Programs, trace: Path) -> None:
        if not (finding.counts and finding.is_confirmed):
            return
        finding.is_old = self.has_too(finding, programs, trace)
        if not finding.is_old and self.changes:
            skipped = lines_not_run(self.default, trace) if finding.kind != "hang" else set()
            run = [each for each in self.changes if (each.file, each.line) not in skipped]
            finding.suspects = with_changes_first(finding.suspects, run or self.changes)

    def compared_on(self, traces: list[Path]) -> Against:
        """On these, and on the workloads."""
        old, new = self.versions
        pairs = [*zip(*in_parallel(partial(measure, each, traces, SAME_LINES)
                                   for each in (self.old, self.new))),
                 *((run, new.known[each]) for each, run in old.known.items() if each in new.known)]
        same = [len({(run.finished, run.calls, run.results, *run.broken) for run in pair}) == 1
                for pair in pairs if not any(run.ran_out_of_work for run in pair)]
        return Against(self.name, len(same), same.count(False), len(old.workloads),
                       self.improvements)
