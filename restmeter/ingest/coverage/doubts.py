"""The warnings about totals that rest on a guess at how several reports belong together."""

from itertools import combinations

from restmeter.ingest.coverage.modules import Module
from restmeter.ingest.facts import Note

_CODE = "inconsistent-coverage"
_MOST_NAMED = 3
_TEST_INPUTS = {"fixtures", "testdata"}


def same_path_note(one: Module, other: Module, path: str, *, is_one: bool) -> Note:
    message = (
        f"{_name(one, other)} both list {path}, which may be one file or two, and counts as "
        f"{'one' if is_one else 'two'}. If the reports are of one project, give them one name, in "
        "folders such as run-1/ and run-2/. If not, have their paths start above both projects."
    )
    return Note(_CODE, message)


def different_lines_note(one: Module, other: Module, path: str) -> Note:
    message = (
        f"{_name(one, other)} list different lines for {path}, which counts as one file with the "
        "lines of both. If these are two files, put each report into a folder that is named after "
        "its module. If not, keep only the reports of one build and one tool."
    )
    return Note(_CODE, message)


def repeats_note(repeats: list[Module]) -> Note:
    message = (
        f"{_name(*repeats)}: left out, for repeating the code of reports in a folder above, but "
        "with other coverage. If that is from an earlier run, move it away. To count it, move the "
        "upper reports into a folder beside it."
    )
    return Note(_CODE, message)


def note_test_inputs(modules: list[Module], notes: list[Note]) -> None:
    """Note the reports that are counted although their folder is named like a test's inputs."""
    if found := [module for module in modules if not _TEST_INPUTS.isdisjoint(module.folders)]:
        message = (
            f"{_name(*found)}: counted as a module's coverage, but may be an input of a test. If "
            "so, move it away. If not, put it into a folder not named fixtures or testdata."
        )
        notes.append(Note(_CODE, message))


def note_two_builds(modules: list[Module], notes: list[Note]) -> None:
    """Note JaCoCo reports that have most names in common, but not those classes' sizes."""
    sizes = {m: m.sizes() for m in modules if m.kind == "csv" or (m.kind == "xml" and m.latest[0])}
    names = {module: {name for name, _ in each} for module, each in sizes.items()}
    for one, other in combinations(sorted(sizes, key=lambda module: len(sizes[module])), 2):
        shared = names[one] & names[other]
        if one.kind != other.kind or len(shared) <= len(names[one]) / 2:
            continue
        if changed := shared & {name for name, _ in sizes[one] - sizes[other]}:
            message = (
                f"{_name(one, other)} give different sizes for {min(changed)}, which counts as "
                "two classes. If they are of two builds of one module, remove the older report, "
                "or put both into one folder with their times in their names."
            )
            notes.append(Note(_CODE, message))
            return


def _name(*modules: Module) -> str:
    paths = [str(module.dumps[-1].path) for module in modules]
    more = [f"{len(paths) - _MOST_NAMED} more"] * (len(paths) > _MOST_NAMED)
    return " and ".join(paths[:_MOST_NAMED] + more)
