"""A proof that is meant to fail need not run to its end."""
import re

from heapproof_cli.errors import CannotRun
from heapproof_cli.prove import wp
from heapproof_cli.prove.messages import warnings_in
from heapproof_cli.prove.runner import Runner, lines_of

# The report comes too late to stop at an open goal.
OPEN_GOAL = re.compile(r"\[wp\] (?:(?:\[[^]]+\] )?Goal (\S+)(?!\S| : Valid)"
                       r"|\[(?:Unknown|Stepout|Timeout|Invalid|Failure)\] (\S+))")


def first_open_goal(runner: Runner, task: wp.Task) -> str | None:
    """Stops as soon as every prover has failed on one goal, or at a warning that is not listed."""
    command = [*wp.wp_command(runner, task), "-wp-steps", str(runner.configuration.steps),
               *wp.stage(runner, task, runner.provers, "-wp-par", "1")]
    log = ""
    with runner.launch(command) as process:
        for line in lines_of(process):
            log += line
            if goal := OPEN_GOAL.match(line):
                return (goal[1] or goal[2]).partition(f"{task.name}_")[2]
        if process.wait() != 0:
            raise CannotRun(runner.tree.shown(f"Frama-C failed on {task.name}:\n{log}"))
    unlisted = (text for text in warnings_in(log) if not runner.plan.allows(text, task.name))
    return next(unlisted, None)
