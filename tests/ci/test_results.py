"""junit.xml and results.sarif, as other people's parsers read them."""
import json
import os
import subprocess
from urllib.parse import unquote_to_bytes

import attr
import junitparser
import sarif_om
import yaml

from heapproof_cli.paths import ROOT

ONE_BUILD = "-UNDEBUG"
# sarif_om's classes are generated from the schema. This says which one each member holds.
CLASS_OF = {
    "runs": "Run", "tool": "Tool", "driver": "ToolComponent", "rules": "ReportingDescriptor",
    "invocations": "Invocation", "toolExecutionNotifications": "Notification", "results": "Result",
    "message": "Message", "locations": "Location", "relatedLocations": "Location",
    "physicalLocation": "PhysicalLocation", "artifactLocation": "ArtifactLocation",
    "region": "Region", "shortDescription": "MultiformatMessageString",
}


def check_members(value, name):
    fields = {f.metadata["schema_property_name"]: f for f in attr.fields(getattr(sarif_om, name))}
    required = {key for key, field in fields.items() if field.default is attr.NOTHING}
    assert required <= value.keys() <= fields.keys(), name
    for key in value.keys() & CLASS_OF.keys():
        for member in value[key] if isinstance(value[key], list) else [value[key]]:
            check_members(member, CLASS_OF[key])


def sarif_in(folder):
    log = json.loads((folder / "results.sarif").read_text())
    check_members(log, "SarifLog")
    [run] = log["runs"]
    return run


def junit_in(folder):
    """Each case's outcome, by its suite and name."""
    return {
        (suite.name, case.name): type(case.result[0]).__name__ if case.result else "Pass"
        for suite in junitparser.JUnitXml.fromfile(str(folder / "junit.xml"))
        for case in suite
    }


def line_of(result, repository):
    [location] = result["locations"]
    place = location["physicalLocation"]
    file = os.fsdecode(unquote_to_bytes(place["artifactLocation"]["uri"]))
    assert not os.path.isabs(file)
    return (repository / file).read_text().splitlines()[place["region"]["startLine"] - 1]


def test_findings_point_into_the_repository_and_names_stay_text(allocator, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "build").mkdir()
    name = "src/a <b>&\"%20 #\x1b[1m{0}[x](y)é.c"
    source = allocator("DIRTY", "ASSERT", name=name)
    source.write_text(source.read_text().replace("!= 777", "!= 0"))
    command = [ROOT / "scripts/heapproof", "fuzz", f"../{name}", ONE_BUILD, "--time", "0.01"]
    assert subprocess.run(command, cwd=tmp_path / "build", capture_output=True).returncode == 1

    out = tmp_path / "build/heapproof-out"
    results = {result["ruleId"]: result for result in sarif_in(out)["results"]}
    assert "assert(size != 0" in line_of(results["crash"], tmp_path)
    findings = json.loads((out / "summary.json").read_text())["findings"]
    [suspect] = [each["suspects"][0] for each in findings if each["kind"] == "calloc-dirty"]
    suspected = source.read_text().splitlines()[suspect["line"] - 1]
    assert line_of(results["calloc-dirty"], tmp_path) == suspected
    assert " in calloc " in results["calloc-dirty"]["message"]["text"].partition("\nthen: ")[0]
    text = results["crash"]["message"]["text"]
    assert "malloc 0" in text and "\\x1b[1m{{0}}[x] (y)" in text
    shown = f"../{name}".replace("\x1b", "\\x1b")
    assert junit_in(out) == {(shown, "campaign"): "Pass", (shown, "findings/crash-1"): "Failure",
                             (shown, "findings/calloc-dirty-1"): "Failure"}


def test_each_gives_one_file_of_each_for_all_rows(heapproof, allocator, tmp_path):
    allocator("PRODUCT", name="bad.c")
    (tmp_path / "broken.c").write_text("not C")
    run = heapproof("fuzz", "--each", "bad.c", "broken.c", ONE_BUILD, "--inputs", 100)
    assert junit_in(run.out) == {
        ("bad.c", "campaign"): "Pass", ("bad.c", "findings/impossible-size-1"): "Failure",
        ("broken.c", "campaign"): "Error",
    }
    sarif = sarif_in(run.out)
    assert [result["properties"]["target"] for result in sarif["results"]] == ["bad.c"]
    assert [entry["executionSuccessful"] for entry in sarif["invocations"]] == [True, False]

    assert heapproof("fuzz", "broken.c").status == 2
    assert not (run.out / "junit.xml").exists() and not (run.out / "results.sarif").exists()


def test_a_copy_of_the_workflow_finds_a_bug_and_then_guards_its_fix(allocator, tmp_path):
    workflow = yaml.safe_load((ROOT / ".github/workflows/heapproof.yml").read_text())
    steps = {step.get("name"): step for step in workflow["jobs"]["fuzz"]["steps"]}
    settings = {"HEAPPROOF_DIR": str(ROOT), "TARGET": f"src/heap.c {ONE_BUILD}",
                "REGRESSIONS": "regressions", "FUZZ_SECONDS": "0.01"}
    assert settings.keys() == workflow["env"].keys()

    def run(name):
        return subprocess.run(["sh", "-ec", steps[name]["run"]], cwd=tmp_path,
                              env=os.environ | settings, capture_output=True, text=True)

    def uploaded(name):
        return (tmp_path / steps[name]["with"]["sarif_file"]).parent

    allocator("PRODUCT", name="src/heap.c")
    fuzzed = run("Fuzz")
    assert f"heapproof replay heapproof-out/findings {settings['TARGET']}\n" in fuzzed.stdout
    assert fuzzed.returncode == 1 and sarif_in(uploaded("Show the campaign's findings"))["results"]
    (tmp_path / "heapproof-out/findings").rename(tmp_path / "regressions")
    replay = uploaded("Show the replay's findings")
    case = ("src/heap.c", "regressions/impossible-size-1/trace.txt")
    assert run("Replay").returncode == 1 and junit_in(replay)[case] == "Failure"
    assert "product = count * size" in line_of(sarif_in(replay)["results"][0], tmp_path)
    settings["TARGET"], target = "src/heap.c -DNDEBUG --allow impossible-size", settings["TARGET"]
    assert run("Replay").returncode == 2 and junit_in(replay)[case] == "Error"
    allocator(name="src/heap.c")
    assert f"found with: {target}" in run("Replay").stdout
    settings["TARGET"] = target
    assert run("Replay").returncode == 0 and junit_in(replay)[case] == "Pass"
    assert sarif_in(replay)["results"] == []
