"""JUnit XML, within the schema of Jenkins's xUnit plugin."""
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...text import printable
from ..terminal import finding_text
from .suite import Case, Suite

COUNTED = {"tests": "testcase", "failures": "testcase/failure", "errors": "testcase/error"}


def add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    """XML has no way at all to write most control characters."""
    element = SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
    element.text = printable(text)
    return element


def add_case(parent: Element, target: str, case: Case) -> None:
    element = add(parent, "testcase", classname=target, name=case.name)
    text = "\n\n".join(finding_text(finding, case.hint) for finding in case.findings)
    if failure := case.failure:
        add(element, "failure", text, type=failure.kind, message=failure.message)
    elif case.error:
        add(element, "error", case.error, type="cannot-run", message=case.error.partition("\n")[0])
    elif case.skipped:
        add(element, "skipped", message=case.skipped)
    elif accepted := [finding.name for finding in case.findings if finding.accepted]:
        excuse = "old" if case.findings[0].is_old else "accepted"
        add(element, "skipped", message=f"{excuse}: {', '.join(accepted)}")
    elif text:
        add(element, "system-out", text)


def junit_suite(suite: Suite) -> Element:
    element = Element("testsuite", name=printable(suite.target), time=f"{suite.seconds:.3f}")
    properties = add(element, "properties")
    for name, value in suite.properties.items():
        add(properties, "property", name=name, value=value)
    for case in suite.cases:
        add_case(element, suite.target, case)
    for name, path in (COUNTED | {"skipped": "testcase/skipped"}).items():
        element.set(name, str(len(element.findall(path))))
    return element


def junit_text(suites: list[Element]) -> str:
    root = Element("testsuites", name="heapproof")
    root.extend(suites)
    for name, path in COUNTED.items():
        root.set(name, str(len(root.findall(f"testsuite/{path}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
