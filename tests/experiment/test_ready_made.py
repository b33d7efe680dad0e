"""Each ready-made tool, as the registry has it, against an API that lives under a base path."""

import json
from dataclasses import replace

import pytest
from attempts import facts, logged, run
from experiments import write_experiment

from restmeter.experiment.definition import Attempt
from restmeter.experiment.loading import load
from restmeter.experiment.preparing import prepare
from restmeter.experiment.ready_made.recipes import RECIPES

pytestmark = pytest.mark.slow

# YAML in two files, with a number for its version, and servers that must not be called.
SPEC = """
openapi: 3.0
info: {title: Pets, version: "1"}
servers: [{url: "https://127.0.0.1:1/clinic/v2"}]
paths:
  /pets/{id}: {$ref: pet.yaml}
components:
  schemas:
    Pet:
      type: object
      properties: {mother: {$ref: "#/components/schemas/Pet"}, legs: {enum: [2, 4], example: -1}}
"""
PET = """
servers: [{url: "https://127.0.0.1:1/clinic/v2"}]
summary: A pet
parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
get:
  parameters: [{name: fields, in: header, schema: {type: array, items: {}}}]
  responses: {"200": {description: A pet}}
put:
  requestBody: {content: {application/json: {schema: {$ref: "api.yaml#/components/schemas/Pet"}}}}
  responses: {"200": {description: A pet}}
"""
SHORTER = {"schemathesis": ["--max-examples=20"]}


@pytest.mark.parametrize("name", RECIPES)
def test_it_gets_the_base_path_the_specification_and_the_seed(write, tmp_path, name):
    path = write_experiment(tmp_path, budget="10m")
    table = (
        f'[tools.t]\nuse = "{name}"\nrestart = false\nargs = {json.dumps(SHORTER.get(name, []))}'
    )
    text = path.read_text().partition("[tools.")[0].replace("pets.json", "api.yaml") + table
    for content, file in ((text, path.name), (SPEC, "api.yaml"), (PET, "pet.yaml")):
        write(content, file)
    experiment = load(path)
    assert prepare(experiment) == {}

    def sent(number, seed):
        attempt = Attempt(experiment, *experiment.apis, *experiment.tools, f"run-{number}")
        assert run(replace(attempt, seed=seed)) is None
        assert facts(attempt)["provenance"]["tool"]["version"] == RECIPES[name].version
        return [(row["path"], row["method"]) for row in logged(attempt)]

    first, again, other = map(sent, range(3), (1, 1, 2))
    assert first == again != other
    assert sum(path.startswith(b"/clinic/v2/pets/") for path, _ in first) > len(first) / 2
    assert {b"GET", b"PUT"} <= {method for _, method in first}
