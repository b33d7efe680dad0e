import json

import pytest

from restmeter.openapi import Specification


@pytest.fixture(scope="session")
def spec_of():
    """A specification with a GET for each template."""

    def build(templates, **root):
        paths = {template: {"get": {}} for template in templates}
        return Specification.from_document(json.dumps({"paths": paths, **root}), "api.json")

    return build
