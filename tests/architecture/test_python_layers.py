"""The command's packages form the layers of docs/architecture.md."""
import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from heapproof_cli.paths import ROOT

PACKAGE = ROOT / "scripts/heapproof_cli"
# The lowest first. Modules that are not named lie below them all.
LAYERS = ["target", "builder", "harness_tool prove", "attaching costs seeds trace_files",
          "edits", "findings", "report", "campaign compare", "mutants", "commands", "main"]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names.split()}
FILES = {".".join(file.relative_to(PACKAGE).with_suffix("").parts): file
         for file in PACKAGE.rglob("*.py")}


def imports_of(module):
    package = f"heapproof_cli.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names = [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
            yield from (name.partition("heapproof_cli.")[2] for name in names)


IMPORTS = {module: set(imports_of(module)) & FILES.keys() for module in FILES}


def test_every_package_has_a_layer():
    assert {module.split(".")[0] for module in FILES if "." in module} <= HEIGHTS.keys()


def test_a_layer_imports_only_lower_ones():
    def is_allowed(module, imported):
        own, other = module.split(".")[0], imported.split(".")[0]
        return own == other or other not in HEIGHTS or HEIGHTS[other] < HEIGHTS.get(own, -1)

    assert "builder.programs" in IMPORTS["campaign.hosts.workers"]
    assert [(module, imported) for module, names in IMPORTS.items() for imported in names
            if not is_allowed(module, imported)] == []


def test_no_modules_form_a_cycle():
    assert len([*TopologicalSorter(IMPORTS).static_order()]) == len(FILES)
