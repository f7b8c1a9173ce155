"""The manual's links lead somewhere, its commands exist, and its examples do what it says."""
import re
import shlex
import shutil
import subprocess

import pytest

from heapproof_cli.main import whole_parser
from heapproof_cli.paths import ALLOCATOR, ROOT
from heapproof_cli.prove import wp
from heapproof_cli.prove.proof import open_proof
from heapproof_cli.prove.runner import Configuration
from heapproof_cli.target.compiler_line import read_compiler_line

PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
README = PAGES[ROOT / "README.md"]


def shown(pattern):
    """What follows the pattern on each line of an example, less any comment."""
    line = re.compile(rf"^(?:    )?(?:\w+=\S+ )*{pattern} (.*?)(?: +#.*)?$", re.M)
    examples = re.compile(r"^```sh\n.*?^```|^    [^\n]*", re.M | re.S)
    return [found for text in PAGES.values() for example in examples.findall(text)
            for found in line.findall(example)]


def c_examples(text):
    return re.findall(r"```c\n(.*?)```", text, re.S)


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", text, re.M)}


def test_links_lead_somewhere():
    links = [(page, *link) for page, text in PAGES.items()
             for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)]
    assert len(links) > 50
    for page, file, anchor in links:
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), f"{page.name}: {file}"
        assert not anchor or anchor in anchors(PAGES[target]), f"{page.name}: {file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in README] == []


def test_commands_take_the_options_shown():
    lines = [line for line in shown("(?:scripts/)?heapproof") if "[" not in line]
    assert len(lines) > 20
    for line in lines:
        words = shlex.split(line)
        words = words if words[0] == "record" else read_compiler_line(words, ROOT).rest
        whole_parser().parse_args(words)


def test_make_has_the_goals_shown():
    goals = {word for line in shown("make") for word in shlex.split(line.partition("&&")[0])
             if word.islower() and "=" not in word and word[0] != "-" and "/" not in word}
    listed = subprocess.run(["make", "-s", "help"], cwd=ROOT, capture_output=True, text=True).stdout
    assert len(goals) > 5 and goals <= set(re.findall(r"^  (\S+)", listed, re.M))


PROGRAMS = {f"{page.stem}-{number}": code for page, text in PAGES.items()
            for number, code in enumerate(c_examples(text), 1) if "int main(" in code}


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_program_succeeds(name, tmp_path):
    (tmp_path / "example.c").write_text(PROGRAMS[name])
    headers = set(re.findall(r"<heapproof/(\w+)\.h>", PROGRAMS[name]))
    sources = [source for folder in headers for source in ALLOCATOR.glob(f"{folder}/*.c")]
    subprocess.run(["cc", "-Wall", "-Werror", "-fsanitize=address,undefined", "-pthread",
                    f"-I{ALLOCATOR / 'include'}", "example.c", *sources], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True)


def test_the_finding_in_the_readme(heapproof, tmp_path):
    [source] = re.findall(r"^    scripts/heapproof fuzz (\S+)$", README, re.M)
    [finding] = re.findall(r"```\n(overlap: .*?)```", README, re.S)
    calls = re.findall(r"^  \d+  (.*?)(?: +->.*)?$", finding, re.M)
    (tmp_path / "trace.txt").write_text("\n".join(calls))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run = heapproof("replay", "trace.txt", source)
    assert run.status == 1
    assert [line for line in finding.splitlines() if line.strip(". ") not in run.output] == []


def test_the_walk_through_the_heap_quotes_its_source():
    text = PAGES[ROOT / "docs/heap.md"].partition("## From malloc to sbrk")[2].partition("\n## ")[0]
    files = [*ALLOCATOR.glob("heap/*"), ROOT / "proofs/heap/public.h"]
    source = "".join(file.read_text() for file in files)
    [contract] = re.findall(r"(?s)/\*@.*?\*/\nvoid \*hp_malloc", files[-1].read_text())
    *code, clauses, behaviours = c_examples(text)
    assert len(code) > 3 and [listing for listing in code if listing not in source] == []
    assert set((clauses + behaviours).splitlines()) <= set(contract.splitlines())
    named = set(re.findall(r"`(\w+)`", text))
    assert named and named - set(re.findall(r"\w+", source)) == set()


def test_the_walk_through_one_proof(tmp_path):
    text = PAGES[ROOT / "docs/proof.md"].partition("## One function")[2].partition("\n## ")[0]
    source = "".join(file.read_text() for file in [*ALLOCATOR.glob("heap/*"),
                                                   *ROOT.glob("proofs/heap/**/*.h")])
    assert [listing in source for listing in c_examples(text)] == [True] * 3
    [(right, wrong)] = re.findall(r"change `(.*?)` to `(.*?)`", text)
    policies = shutil.copytree(ALLOCATOR / "heap", tmp_path / "my-heap") / "policies.c"
    policies.write_text(policies.read_text().replace(right, wrong))
    with open_proof(ROOT, policies.parent, Configuration(steps=500_000), use_cache=False) as proof:
        [(_, outcome)] = proof.prove([proof.tasks["highest_occupied"]])
    [goal] = outcome.open
    assert f"{goal.file}:{goal.line}: {goal.clause.partition(':')[0]}:" in text


def test_the_worked_change_to_the_proof(tmp_path, monkeypatch):
    text = PAGES[ROOT / "docs/proof.md"]
    [wrong] = [code for code in c_examples(text) if "zero_payload" in code]
    right = re.sub(r"( +release.*\n)( +zero_payload.*\n)", r"\2\1", wrong)
    copy = shutil.copytree(ALLOCATOR / "heap", tmp_path / "my-heap")

    payload = copy / "payload.c"
    [moved] = re.findall(r"(?ms)^static void zero_payload.*?^}\n", payload.read_text())
    payload.write_text(payload.read_text().replace(moved, '#include "blocks.h"\n'))
    with open(copy / "blocks.h", "a") as blocks:
        blocks.write(moved)
    before, after = (copy / "heap.c").read_text().split(wrong.splitlines(keepends=True)[0])

    stage = wp.stage  # only the clause in question: all of hp_free would take 20 seconds
    monkeypatch.setattr(wp, "stage", lambda *given: [*stage(*given), "-wp-prop=live"])

    def prove(version):
        (copy / "heap.c").write_text(before + version + after)
        with open_proof(ROOT, copy, Configuration(steps=500_000), use_cache=False) as proof:
            [(_, outcome)] = proof.prove([proof.tasks["hp_free"]])
            return ([f"{goal.line}: {goal.clause}" for goal in outcome.open
                     if " live:" in goal.clause],
                    list(proof.problems_of_bounds()))

    [complaint] = re.findall(r"^ +my-heap/heap.c:(.*)", text, re.M)
    assert complaint in prove(wrong)[0]
    assert prove(right) == ([], re.findall(r"^ +(the steps of hp_free .*)", text, re.M))
