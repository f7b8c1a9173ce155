"""Ranks the lines of a failing run by Ochiai's score: how much more they run in failing traces."""
import math
from collections import Counter

from ...builder.programs import Programs
from ...edits.switching import Trial
from ...tables import RULES
from ...text import plural
from ..causes import may_follow_damage
from ..decode import places_by_site
from ..model import Finding, Place, Suspect
from ..source import text_at
from .repairs import passes, rules_at_fault


def after_the_check(finding: Finding, places: dict[int, Place | None], run: Trial) -> list[int]:
    """What runs once a check has failed only reports that, although every failing trace runs it."""
    if "STOPS" not in RULES[finding.rule].traits or not finding.places:
        return []
    in_check = [index for index, site in enumerate(run.branches)
                if (place := places[site]) and place.function == finding.places[0].function]
    return run.branches[in_check[-1] + 1:] if in_check else []


def shared_with_malloc(finding: Finding, passing: list[Trial]) -> set[int]:
    """When a call such as calloc neglects a duty of its own, what it shares with malloc and free
    mostly just lets that show, by handing out a block that was used before, say."""
    step = finding.step_at_fault
    if not step or step.op in ("malloc", "free") or may_follow_damage(finding):
        return set()
    return {site for trial in passing if trial.has_only_malloc_and_free for site in trial.branches}


def contrast_in(trials: list[Trial], finding: Finding, watched: Programs) -> list[Suspect]:
    """Of lines with one score, the one that was reached last comes first."""
    rules = rules_at_fault(trials, finding.rule)
    failing = [trial for trial in trials if not rules.isdisjoint(trial.runs[0].broken)]
    passing = [trial for trial in trials if passes(trial.runs[0], rules)]
    if not failing:
        return []
    fails, passed = (Counter(site for trial in group for site in trial.branches)
                     for group in (failing, passing))
    places = places_by_site(set(trials[0].branches), watched)
    reporting = set(after_the_check(finding, places, trials[0])) - passed.keys()
    sites = [site for site in reversed(trials[0].branches) if site not in reporting]
    shared = shared_with_malloc(finding, passing)
    sites.sort(key=lambda site: (
        site in shared, -fails[site] / math.sqrt(len(failing) * (fails[site] + passed[site]))))

    def reason(site: int) -> str:
        rest = f"in {passed[site] or 'none'} of {len(passing)} that pass"
        return (f"runs in {fails[site]} of {plural(len(failing), 'failing trace')}, "
                f"and {rest if passing else 'no trace passes'}")

    return [Suspect.at(place, reason(site))
            for site in sites if (place := places[site]) and text_at(place) not in ("{", "}")]
