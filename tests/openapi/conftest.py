import json

import pytest

from restmeter.openapi import Specification


@pytest.fixture
def write(tmp_path):
    def write(text, name="api.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write


@pytest.fixture(scope="session")
def spec_of():
    """A specification with a GET for each template."""

    def build(templates, **root):
        paths = {template: {"get": {}} for template in templates}
        return Specification.from_document(json.dumps({"paths": paths, **root}), "api.json")

    return build
