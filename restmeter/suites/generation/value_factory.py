"""Keeps credentials and masks out of a suite, by making up values in their place."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.proxy_addons.redaction.secret_names import is_secret, may_be_secret
from restmeter.proxy_addons.redaction.shared_text import without_secrets
from restmeter.proxy_addons.redaction.text import MASK, MASKED, is_masked
from restmeter.suites.fields import PLACES, request_fields, split_pointer, with_values
from restmeter.suites.generation import schema_values
from restmeter.suites.generation.inputs import OperationInputs, narrow_to_plausible
from restmeter.suites.generation.user_values import UserValues, as_declared_type, field_name
from restmeter.suites.model import Step

_DRAWS = 100
_WORD = re.compile(r"[\w.~+/-]{8,}")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_TEMPLATES_BY_NAME = {
    r"e-?mail": "user-{hex}@example.com",
    r"pass|pwd": "Pw-{hex}-7x",
    r"phone|mobile|^tel$": "+120255501{digits}",  # kept for fiction
    r"card.?n|credit.?card|^card$|^pan$": "4111111111111111",  # the card networks' test number
    r"cv[vc]": "1{digits}",
    r"born|birth|^dob$": "19{digits}-01-15",
}


class ValueFactory:
    """Masks what must not be sent again, and makes up values for the masks.

    One serves a whole `generate`, and remembers the secrets that it has seen and the values that it
    has drawn.
    """

    def __init__(
        self, inputs: Mapping[str, OperationInputs], user_values: UserValues, seed: int
    ) -> None:
        self._inputs, self._user_values, self._seed = inputs, user_values, seed
        self._secrets: set[str] = set()
        self._drawn: dict[str, list[Any]] = {}
        self._turns: dict[str, dict[str, int]] = {}

    def learn_secrets(self, step: Step, credential: str | None) -> None:
        """Note a request's secrets, to know them in other fields too."""
        own = [v for field, v in request_fields(step).items() if self._is_secret(step, field)]
        for secret in (credential, *own):
            if isinstance(secret, str) and len(secret) >= 8:
                words = (secret, *_WORD.findall(secret))
                self._secrets.update(word for word in words if not word.isalpha())

    def mask_secrets(self, step: Step) -> Step:
        """Put one mask in place of all that must not be sent, so that it counts as one value."""
        step = replace(
            step, **{place: _without_masked_keys(getattr(step, place)) for place in PLACES}
        )
        hidden = {}
        for field, value in request_fields(step).items():
            if self._is_secret(step, field) and type(value) in (str, int, float):
                hidden[field] = MASK
            elif isinstance(value, str):
                text = without_secrets(value, MASK, lambda n: is_secret(n) or may_be_secret(n))
                text = _WORD.sub(lambda w: MASK if w[0] in self._secrets else w[0], text)
                is_address = field.startswith("/body/") and _EMAIL.fullmatch(value)
                if is_address or (is_masked(value) and _EMAIL.fullmatch(value)):
                    hidden[field] = f"{MASK}@example.com"
                elif is_masked(text) or value in self._secrets:
                    hidden[field] = text if field == "/body" and is_masked(text) else MASK
        return with_values(step, hidden) if hidden else step

    def fill_masks(self, steps: Sequence[Step], case: str) -> tuple[Step, ...]:
        """Replace each mask in a case's steps with a made-up value.

        Values are fresh in each case. Within one, the nth sign-up and the nth login agree.
        """
        filled, times = [], Counter[str]()
        for step in steps:
            times[step.operation] += 1
            tag = f"{self._seed} {case} {times[step.operation]}"
            values = {
                field: self._make_up_value(
                    step.operation, field, value, f"{tag} {field_name(field)}"
                )
                for field, value in request_fields(step).items()
                if isinstance(value, str) and is_masked(value)
            }
            step = with_values(step, values)
            header = {k: v if isinstance(v, str) else json.dumps(v) for k, v in step.header.items()}
            filled.append(replace(step, header=header))
        return tuple(filled)

    def matching(self, pattern: str) -> list[Any]:
        """Texts that match a regular expression, drawn once for each pattern."""
        if pattern not in self._drawn:
            self._drawn[pattern] = _without_masked_values(
                schema_values.matching(pattern, _DRAWS, self._seed)
            )
        if not self._drawn[pattern]:
            raise RestmeterError(f"found no ASCII text that matches {pattern!r}. Give a list.")
        return self._drawn[pattern]

    def _schema(self, operation: str, field: str) -> dict[str, Any]:
        return self._inputs[operation].schema_at(field) if operation in self._inputs else {}

    def _is_secret(self, step: Step, field: str) -> bool:
        schema = self._schema(step.operation, field)
        named = is_secret(field_name(field)) or any(map(may_be_secret, split_pointer(field)[1:]))
        named = named and "enum" not in schema
        return named or schema.get("format") == "password"

    def _make_up_value(self, operation: str, field: str, masked: str, tag: str) -> Any:
        """A value for a masked field: the user's, else one that suits its name or its schema."""
        schema, digest = self._schema(operation, field), hashlib.sha256(tag.encode()).hexdigest()
        if rule := self._user_values.rule(operation, field):
            values = self.matching(rule) if isinstance(rule, str) else rule
            return as_declared_type(self._take_in_turn(values, repr(rule), tag), schema.get("type"))
        if field == "/body":
            return MASKED.sub(f"x{digest[:8]}", masked)
        hints = ("email" * ("@" in masked), str(schema.get("format")), field_name(field))
        forms = (
            f for h in hints for name, f in _TEMPLATES_BY_NAME.items() if re.search(name, h, re.I)
        )
        form = next(forms, None)
        text = (form or "x{hex}").format(hex=digest[:8], digits=f"{int(digest, 16) % 100:02}")
        if _fits_schema(text, schema) and (form or "format" not in schema):
            return text
        if (key := json.dumps(schema)) not in self._drawn:
            self._drawn[key] = _without_masked_values(
                schema_values.draw(narrow_to_plausible(schema), _DRAWS, self._seed)
            )
        return self._take_in_turn(self._drawn[key] or [text], key, tag)

    def _take_in_turn(self, values: Sequence[Any], key: str, tag: str) -> Any:
        """Give each new `tag` the next of the values, and a known one the same as before."""
        turns = self._turns.setdefault(key, {})
        return values[turns.setdefault(tag, len(turns)) % len(values)]


def _without_masked_values(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if not is_masked(json.dumps(value))]


def _without_masked_keys(node: Any) -> Any:
    """A copy without the fields whose very names are masked."""
    if isinstance(node, dict):
        return {
            key: _without_masked_keys(value) for key, value in node.items() if not is_masked(key)
        }
    return list(map(_without_masked_keys, node)) if isinstance(node, list) else node


def _fits_schema(text: str, schema: dict[str, Any]) -> bool:
    try:
        return bool(
            schema.get("type", "string") == "string"
            and not schema.keys() & {"enum", "const"}
            and schema.get("minLength", 0) <= len(text) <= schema.get("maxLength", len(text))
            and re.search(schema.get("pattern", ""), text)
        )
    except (re.error, TypeError):  # a limit that cannot be read cannot be kept to
        return True
