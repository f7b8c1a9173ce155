"""The two judges. Each says why it rejects a copy of allocator/, or None if it accepts it."""
import hashlib
import json
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from heapproof_cli.paths import ALLOCATOR, CORPUS, FUZZ, ROOT
from heapproof_cli.prove.proof import open_proof
from heapproof_cli.prove.runner import DEFAULT_STEPS, Configuration
from prove.first_goal import first_open_goal


class Prover:
    """Runs the guards, and proves the mutated function alone: no other proof reads its body."""

    name = "prover"
    configurations = [Configuration(64, 8), Configuration(64, 16),
                      Configuration(32, 8, max_heap=4096)]
    # A false goal uses all the steps that it is given. A mutant gets this many times what the
    # hardest goal of the original function takes.
    HEADROOM = 3
    FEWEST_STEPS = 1_500_000

    def __init__(self, stack):
        self.original = cache(lambda each: stack.enter_context(open_proof(ROOT, None, each)))

    def fingerprint(self, mutant):
        proof = self.original(self.configurations[0])
        if task := proof.tasks.get(mutant.function):
            return proof.cache.entry(proof.programs[task.unit.source], task).name
        return "trusted"

    def steps_for(self, function, configuration):
        proof = self.original(configuration)
        task = proof.tasks[function]
        outcome = proof.recall(task) or [*proof.prove([task])][0][1]
        if outcome.open or proof.unlisted_warnings(task, outcome):
            raise SystemExit(f"{function} is not proved as it stands, so its mutants say nothing")
        return min(DEFAULT_STEPS, max(self.FEWEST_STEPS, self.HEADROOM * outcome.steps))

    def objection(self, mutant, source, configuration):
        with open_proof(ROOT, source, configuration) as proof:
            if problem := next(proof.problems(), None):
                return problem
            if mutant.function not in proof.tasks:
                return None
            proof.runner.configuration = replace(
                configuration, steps=self.steps_for(mutant.function, configuration))
            return first_open_goal(proof.runner, proof.tasks[mutant.function])


class Fuzzer:
    name = "fuzzer"
    configurations = [Configuration(64, 8), Configuration(64, 16)]
    SEED = 1

    def __init__(self, seconds):
        self.seconds = seconds
        files = sorted(path for folder in (ALLOCATOR, CORPUS, FUZZ) for path in folder.rglob("*"))
        self.digest = hashlib.sha256(
            b"".join(path.read_bytes() for path in files if path.is_file())).hexdigest()
        self.cleared = set()

    def fingerprint(self, mutant):
        return f"{self.digest} {self.seconds}"

    def objection(self, mutant, source, configuration):
        target = "reference" if mutant.allocator == "heap" else mutant.allocator
        if (target, configuration) not in self.cleared:
            if reason := self.campaign(target, ALLOCATOR, configuration):
                raise SystemExit(f"the fuzzer rejects {target} as it stands: {reason}")
            self.cleared.add((target, configuration))
        return self.campaign(target, source, configuration)

    def campaign(self, target, source, configuration):
        # A freed block may be too small for the backing's memalign, which --strict would report.
        strict = ["--strict"] * (target != "aligned")
        with tempfile.TemporaryDirectory() as out:
            result = subprocess.run([
                ROOT / "scripts/heapproof", "fuzz", target, "--source", source,
                "--align", str(configuration.align), "--first", *strict, "--jobs", "1",
                "--time", str(self.seconds), "--seed", str(self.SEED), "--out", out,
            ], capture_output=True, text=True)
            if result.returncode == 0:
                return None
            if result.returncode == 1:
                finding = json.loads(Path(out, "summary.json").read_text())["findings"][0]
                own_rule = finding["message"].partition("own checks: ")[2]
                return own_rule.partition(" at ")[0] or finding["kind"]
        if "never granted" in result.stdout + result.stderr:
            return "never allocates"
        raise SystemExit(f"heapproof fuzz could not run:\n{result.stdout}{result.stderr}")
