import fsspec
import pytest
from builders import rows, write_run

from restmeter.openapi.bundling import referenced_files
from restmeter.openapi.security import api_keys, declared_secrets, required_schemes

FILES = {
    "api.yaml": "openapi: 3.0.3\npaths:\n  /pets: {$ref: 'pet paths.yaml'}\n"
    "  /pets/{id}:\n    $ref: >-\n      more/one%2Cpet.json#/item\n# $ref: unused.yaml\n",
    "pet paths.yaml": "get: {}\npost: {$ref: 'https://example.org/a.yaml'}\n",
    "more/one,pet.json": '{"item": {"get": {"$ref": "../back.yaml"}}}',
    "back.yaml": "responses: {$ref: 'api.yaml#/nothing'}\n",
    "unused.yaml": "{}",
}
DOOR = {"type": "apiKey", "in": "header", "name": "X-Door"}


def test_referenced_files_are_those_that_the_resolver_reads(write):
    paths = {name: write(text, name).resolve() for name, text in FILES.items()}
    assert referenced_files(paths["api.yaml"]) == set(paths.values()) - {paths["unused.yaml"]}


def test_a_specification_at_a_url_brings_its_files(tmp_path):
    folder = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe({f"{folder}/{n}": t.encode() for n, t in FILES.items()})
    (row,) = rows("metrics", write_run(tmp_path), "--spec", f"{folder}/api.yaml")
    assert (row["operations_covered"], row["operations_total"]) == (3, 3)


@pytest.mark.parametrize(
    "root",
    [
        {"securityDefinitions": {"door": DOOR}},
        {"components": {"securitySchemes": {"door": DOOR, "odd": None}}},
        {"components": {"securitySchemes": {"door": {"$ref": "#/x-key"}}}, "x-key": DOOR},
        {"components": {"$ref": "#/x-all"}, "x-all": {"securitySchemes": {"door": DOOR}}},
    ],
)
def test_a_scheme_is_found_wherever_it_is_declared(root):
    root = root | {"security": [{"door": []}]}
    assert api_keys(root) == [("header", "X-Door")]
    assert list(declared_secrets(root)) == ["X-Door"]
    assert required_schemes(root, {}) == {"door": DOOR}
    assert required_schemes(root, {"security": [{}]}) == {}
