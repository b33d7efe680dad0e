"""Reads a specification from its file."""

from pathlib import Path

from restmeter.errors import RestmeterError, warn
from restmeter.formats.documents import load_document
from restmeter.openapi.bundling import Fetch, bundle
from restmeter.openapi.doubts import list_doubts
from restmeter.openapi.references import resolve
from restmeter.openapi.specification import Specification, to_document


def load_specification(path: Path, fetch: Fetch | None = None) -> Specification:
    """Read a specification, valid or not, and warn of whatever makes its operations uncertain."""
    root = load_document(path)
    if not isinstance(root, dict) or not root.keys() & {"openapi", "swagger", "paths"}:
        cause = "is empty" if root is None else "has no `openapi`, `swagger` or `paths` key"
        raise RestmeterError(
            f"{path} {cause}, so it is not an OpenAPI specification. "
            "Give --spec a Swagger 2.0 or OpenAPI 3 file, in JSON or YAML."
        )
    root = bundle(root, path, fetch)
    if root.get("paths") and not isinstance(resolve(root, root["paths"]), dict):
        raise RestmeterError(f"{path}: `paths` is not a mapping. Write it as `/pets: {{get: …}}`.")
    specification = Specification.from_document(to_document(root), str(path))
    for doubt in list_doubts(root, specification):
        warn("%s: %s", path, doubt)
    return specification
