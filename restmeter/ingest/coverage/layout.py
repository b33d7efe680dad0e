"""What the place of a report says about the project that it is of."""

import re

# A folder or a file of such a name says how a report was made, and not of which project.
_OUTPUT = re.compile(
    r"(?:coverage|cov|lcov|cobertura|jacoco|target|build|out|reports?|testresults|unit|e2e|it"
    r"|integration|functional|tests?)(?:[-_.]?(?:tests?|coverage|\d*))|[\d._-]*Z?|[\da-f-]{36}",
    re.IGNORECASE,
)
# These are also names of projects.
_OUTPUT_IF_NUMBERED = re.compile(
    r"(?:site|shard|run|dump|node|worker|replica)[-_.]?(\d*)", re.IGNORECASE
)
_BUILD_FOLDERS = {"target", "build"}


def is_output(name: str, above: tuple[str, ...] = ()) -> bool:
    """Whether a name, below these folders, is like `coverage` or `shard-2`, and no project's."""
    if found := _OUTPUT_IF_NUMBERED.fullmatch(name):
        return bool(found[1]) or not _BUILD_FOLDERS.isdisjoint(above)
    return bool(_OUTPUT.fullmatch(name))


def project_of(folders: tuple[str, ...]) -> str:
    """`packages/users`, for a report in `packages/users/coverage`."""
    return "/".join(name for at, name in enumerate(folders) if not is_output(name, folders[:at]))


def label_of(name: str) -> str:
    """What a report's own name may say of its project: `users`, for `out/users-coverage_2`."""
    stem = name.rpartition("/")[2].strip("-_.")
    words = [] if is_output(stem) else re.split(r"[-_.]", stem)
    return "-".join(word for word in words if not is_output(word))
