"""The checks as JUnit XML and as Markdown. Logged text stays text in both."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from restmeter.gate.model import Check
from restmeter.output.text import one_line


def junit(checks: Sequence[Check]) -> str:
    totals = {"tests": str(len(checks)), "failures": str(sum(not c.passed for c in checks))}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="restmeter gate", errors="0")
    for check in checks:
        names = {"classname": _plain(check.api or "restmeter"), "name": _plain(check.check)}
        case = ElementTree.SubElement(suite, "testcase", names)
        if not check.passed:
            failure = ElementTree.SubElement(case, "failure", message=_plain(check.message))
            failure.text = details(check)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def markdown(checks: Sequence[Check]) -> str:
    failed = [check for check in checks if not check.passed]
    passed = [check for check in checks if check.passed]
    parts = [f"## restmeter gate: {'failed' if failed else 'passed'}"]
    parts.append(f"Checks passed: {len(passed)} of {len(checks)}.")
    for check in failed:
        parts += [f"### Failed: {_code(_title(check), ' ')}", _code(details(check), "\n")]
    if passed:
        lines = (f"{_title(check)}: {_plain(check.message)}" for check in passed)
        parts += ["### Passed", _code("\n".join(lines), "\n")]
    return "\n\n".join(parts) + "\n"


def details(check: Check) -> str:
    lines = [check.message]
    if check.curl:
        lines += [f"Location: {check.frame or 'the response names none'}", check.curl]
    return "\n".join(map(_plain, lines))


def _title(check: Check) -> str:
    return _plain(f"{check.api}: {check.check}" if check.api else check.check)


def _plain(text: str) -> str:
    return one_line(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def _code(text: str, gap: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return gap.join((fence, text, fence))
