"""The lists that name mutants follow the sources, and the prover judges as it should."""
import tomllib
from contextlib import ExitStack

from mutants import generate, run
from mutants.judges import Prover

MUTANTS = [*generate.faults(), *generate.written_versions()]
BY_NAME = {mutant.name: mutant for mutant in MUTANTS}


def test_mutants_are_many_and_distinct():
    assert len(BY_NAME) == len({(mutant.file, mutant.text) for mutant in MUTANTS}) == len(MUTANTS)
    for kind in ("operator", "constant", "statement"):
        assert sum(mutant.kind == kind for mutant in MUTANTS) >= 100
    assert {mutant.allocator for mutant in MUTANTS} == set(generate.ALLOCATORS)


def test_every_listed_mutant_exists():
    survivors = tomllib.loads((generate.HERE / "survivors.toml").read_text())["survivor"]
    listed = [*run.FEW, *(name for entry in survivors for name in entry["mutants"])]
    assert [name for name in listed if name not in BY_NAME] == []


def test_the_prover_rejects_a_fault_and_accepts_a_harmless_edit(tmp_path):
    fault = BY_NAME[run.FEW[0]]
    harmless = generate.Mutant("operator", fault.function, "reworded", fault.file,
                               fault.text.replace("address / alignment", "(address) % alignment"))
    with ExitStack() as stack:
        prover = Prover(stack)
        objections = [prover.objection(mutant, run.plant(mutant, tmp_path),
                                       prover.configurations[0]) for mutant in (fault, harmless)]
    assert objections[0] and objections[1] is None
