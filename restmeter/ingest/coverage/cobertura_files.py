"""Sorts the classes of a Cobertura report into source files.

A `filename` starts at one of several source roots, and some writers give only its last part. So
one name may stand for several files, and one file may be listed in several packages.
"""

import re
from collections import Counter, defaultdict

from lxml.etree import _Element

from restmeter.ingest.coverage.reports import is_absolute, source_path


def source_roots(report: _Element) -> set[str]:
    return {source_path(each.text or "") for each in report.iterfind("sources/source")} - {""}


def package_of(element: _Element) -> str:
    return next((each.get("name", "") for each in element.iterancestors("package")), "")


def classes_by_file(report: _Element) -> dict[str, list[_Element]]:
    """The classes of each file. Different files of one name get their package before that name."""
    roots = len(source_roots(report))
    listings: dict[str, dict[tuple[str, int], list[_Element]]] = defaultdict(dict)
    repeats: Counter[tuple[str, str, str]] = Counter()
    for element in report.iter("class"):
        name, package = element.get("name", ""), package_of(element)
        file = source_path(element.get("filename") or name)
        repeats[file, package, name] += 1
        nth = repeats[file, package, name] if roots > 1 else 1  # each root may have such a class
        listings[file].setdefault((package, nth), []).append(element)
    found: dict[str, list[_Element]] = {}
    for file, listed in listings.items():
        namesakes: list[list[_Element]] = []
        for classes in listed.values():
            if same := next((n for n in namesakes if _is_one_file(file, n, classes, roots)), None):
                same += classes
            else:
                namesakes.append(classes)
        for number, classes in enumerate(namesakes, 1):
            path = file
            if len(namesakes) > 1:
                path = f"{package_of(classes[0]).replace('.', '/')}/{file}".lstrip("/")
                path = f"{number}/{path}" if path in found or path in listings else path
            found[path] = classes
    return found


def _is_one_file(file: str, some: list[_Element], others: list[_Element], roots: int) -> bool:
    shared = {each.get("name", "") for each in some} & {each.get("name", "") for each in others}
    if is_absolute(file) or any(_has_namespace(name, file) for name in shared):
        return True
    if "/" not in file:
        return False
    lines, other_lines = (
        {line.get("number") for each in classes for line in each.iter("line")}
        for classes in (some, others)
    )
    if lines.isdisjoint(other_lines) and not shared:  # a file with several namespaces
        return True
    return bool(shared) and (roots == 1 or (roots == 0 and lines == other_lines))


def _has_namespace(class_name: str, file: str) -> bool:
    """Whether a class is named like `shop.Util`, and not after its file, as `util.py` is."""
    return bool(re.search(r"[.\\:]", class_name)) and not f"/{file}".endswith(f"/{class_name}")
