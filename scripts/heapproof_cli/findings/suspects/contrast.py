"""Ranks the lines of a failing run by Ochiai's score: how much more they run in failing traces."""
import math
from collections import Counter

from ...builder.programs import Programs
from ...edits.switching import Trial
from ...text import plural
from ..decode import places_by_site
from ..model import Suspect
from ..source import text_at
from .repairs import passes, rules_at_fault


def contrast_in(trials: list[Trial], rule: str, watched: Programs) -> list[Suspect]:
    """Of lines with one score, the one that was reached last comes first."""
    rules = rules_at_fault(trials, rule)
    failing = [trial for trial in trials if not rules.isdisjoint(trial.runs[0].broken)]
    passing = [trial for trial in trials if passes(trial.runs[0], rules)]
    fails, passed = (Counter(site for trial in group for site in trial.branches)
                     for group in (failing, passing))
    sites = sorted(reversed(trials[0].branches) if failing else [], key=lambda site: (
        -fails[site] / math.sqrt(len(failing) * (fails[site] + passed[site]))))
    places = places_by_site(set(sites), watched)
    return [Suspect.at(place, f"runs in {fails[site]} of {plural(len(failing), 'failing trace')}, "
                              f"and in {passed[site] or 'none'} of {len(passing)} that pass")
            for site in sites if (place := places[site]) and text_at(place) not in ("{", "}")]
