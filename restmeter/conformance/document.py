"""A specification as the source of validators."""

import json
from typing import Any

from restmeter.conformance.dialects import Side, Translation
from restmeter.conformance.validation import Validator
from restmeter.openapi.schemas import Node, Schemas
from restmeter.openapi.specification import is_swagger


class Document:
    """A parsed specification with its compiled schemas, kept while one run is labelled.

    `doubts` gathers what could not be read in the schemas that were needed.
    """

    def __init__(self, text: str) -> None:
        self.root: Node = json.loads(text)
        self.schemas = Schemas(self.root)
        self.is_swagger = is_swagger(self.root)
        self.doubts: set[str] = set()
        self._validators: dict[tuple[Side, str], Validator] = {}

    def validator(self, schema: Any, side: Side) -> Validator:
        """The validator of a schema, as it holds for requests or for responses."""
        key = side, json.dumps(schema)
        if key not in self._validators:
            try:
                translation = Translation(self.root, self.schemas, schema, side, self.doubts.add)
            except RecursionError:
                self.doubts.add("a schema is nested too deeply")
                translation = Translation(self.root, self.schemas, True, side, self.doubts.add)
            self._validators[key] = Validator(translation, self.doubts.add)
        return self._validators[key]
