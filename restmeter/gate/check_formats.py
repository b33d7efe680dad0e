"""The checks as JUnit XML and as Markdown. Logged text stays text in both."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from restmeter.gate.model import Check
from restmeter.output.text import one_line


def to_junit(checks: Sequence[Check]) -> str:
    """The checks as one JUnit test suite, with a test case for each."""
    totals = {"tests": str(len(checks)), "failures": str(sum(not c.passed for c in checks))}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, name="restmeter gate", errors="0")
    namesakes = Counter(map(_title, checks))
    for check in checks:
        name = f"{check.check} {check.id}" if check.id and namesakes[_title(check)] > 1 else None
        names = {"classname": check.api or "restmeter", "name": name or check.check}
        names = {key: _safe_line(text) for key, text in names.items()}
        case = ElementTree.SubElement(suite, "testcase", names)
        if not check.passed:
            failure = ElementTree.SubElement(case, "failure", message=_safe_line(check.message))
            failure.text = check_details(check)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def to_markdown(checks: Sequence[Check]) -> str:
    """The checks as a summary for a CI page, with the failed ones first."""
    failed = [check for check in checks if not check.passed]
    passed = [check for check in checks if check.passed]
    parts = [f"## restmeter gate: {'failed' if failed else 'passed'}"]
    parts.append(f"Checks passed: {len(passed)} of {len(checks)}.")
    for check in failed:
        parts += [f"### Failed: {_fenced(_title(check), ' ')}", _fenced(check_details(check), "\n")]
    if passed:
        lines = (f"{_title(check)}: {_safe_line(check.message)}" for check in passed)
        parts += ["### Passed", _fenced("\n".join(lines), "\n")]
    return "\n\n".join(parts) + "\n"


def check_details(check: Check) -> str:
    """A check's message and, for a failure, its location, its example and how to let it pass."""
    lines = [check.message]
    if check.passed:
        return _safe_line(check.message)
    if check.frame or (check.curl and check.kind in ("faults", "logged-errors")):
        lines.append(f"Location: {check.frame or 'the response names none'}")
    if check.curl:
        lines.append(check.curl)
    if check.id:
        lines.append(f"If this is meant: --accept {check.id}")
    elif check.kind:
        lines.append(f"To go without this check: --skip {check.kind}")
    return "\n".join(map(_safe_line, lines))


def _title(check: Check) -> str:
    return _safe_line(f"{check.api}: {check.check}" if check.api else check.check)


def _safe_line(text: str) -> str:
    """The text as one line, without the characters that XML forbids."""
    return one_line(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def _fenced(text: str, gap: str) -> str:
    """The text as Markdown code, in a fence longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return gap.join((fence, text, fence))
