"""Keeps credentials and masks out of a suite, by making up values in their place."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeGuard
from weakref import WeakSet

from restmeter.errors import RestmeterError
from restmeter.protos.method_names import MethodName
from restmeter.proxy_addons.redaction.named_values import LABELS, named_values
from restmeter.proxy_addons.redaction.secret_names import is_secret, is_wholly_secret, may_be_secret
from restmeter.proxy_addons.redaction.shared_text import without_secrets
from restmeter.proxy_addons.redaction.text import MASK, MASKED, is_masked
from restmeter.suites.calls.sent_requests import SentRequest
from restmeter.suites.fields import (
    PLACES,
    child_pointer,
    field_name,
    request_fields,
    split_pointer,
    value_at,
    with_values,
)
from restmeter.suites.generation import bytes_fields, schema_values
from restmeter.suites.generation.inputs import OperationInputs, narrow_to_plausible
from restmeter.suites.generation.uniques import unique_in_message, unique_like
from restmeter.suites.generation.user_values import UserValues, as_declared_type
from restmeter.suites.model import UNIQUE_SAMPLE, Step, Steps, Text, Unique
from restmeter.suites.scenarios.naming import names_its_thing
from restmeter.suites.scenarios.resource_names import resource_name
from restmeter.suites.targets import Targets

_DRAWS = 100
_WORD = re.compile(r"[\w.~+/-]{8,}")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_BARE_TOKEN_NAMES = ("refresh", "access")  # too common to be masked for their name alone
# Within a secret's message, these only say how it is written, and the same is said of all else.
_FORMAT_NAME = re.compile(r"(?:^|_)(?:encoding|format|type)$")
_LABELLED_FIELD = re.compile(r"/(?:value(?=/|$)|contents(?=/))", re.IGNORECASE)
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
        self,
        inputs: Mapping[str, OperationInputs],
        targets: Targets,
        user_values: UserValues,
        seed: int,
    ) -> None:
        self._inputs, self._user_values, self._seed = inputs, user_values, seed
        self._targets = targets
        self._secrets: set[str] = set()
        self._searched = WeakSet[SentRequest]()  # for secrets
        self._is_secret_anywhere = lru_cache(16384, typed=True)(self._judge_by_name)
        self._clean = lru_cache(4096)(self._without_secrets)
        self._clean_bytes = lru_cache(256)(
            partial(bytes_fields.with_stand_ins, mask_secrets=self._clean)
        )
        self._drawn: dict[str, list[Any]] = {}
        self._turns: dict[str, dict[str, int]] = {}

    def learn_secrets(self, request: SentRequest) -> None:
        """Note a request's secrets, to know them in other fields too."""
        if request in self._searched:
            return
        self._searched.add(request)
        step = request.step
        own = (
            value
            for field, value in request_fields(step).items()
            if _may_be_noted(value) and self._is_secret(step, field)
        )
        found = request.credential, *own, *self._secrets_in_bytes(step)
        for secret in filter(_may_be_noted, found):
            words = (secret, *_WORD.findall(secret))
            self._secrets.update(word for word in words if not word.isalpha())
            self._clean.cache_clear()
            self._clean_bytes.cache_clear()

    def mask_secrets(self, step: Step) -> Step:
        """Put one mask in place of all that must not be sent, so that it counts as one value."""
        if any(map(_has_masked_key, places := [getattr(step, place) for place in PLACES])):
            step = replace(
                step, **dict(zip(PLACES, map(_without_masked_keys, places), strict=True))
            )
        hidden, bind, is_unsure = {}, dict(step.bind), step.may_be_refused
        for field, bound in step.bind.items():
            if isinstance(bound, Text) and self._is_secret(step, field) and _has_own_text(bound):
                del bind[field]
            elif isinstance(bound, Text) and self.holds_bytes(step, field):
                del bind[field]  # a piece of base64 is no value
            elif isinstance(bound, Text):
                parts = (self._clean(p) if isinstance(p, str) else p for p in bound.parts)
                bind[field] = Text(
                    tuple(MASKED.sub("x", p) if isinstance(p, str) else p for p in parts)
                )
        step = replace(step, bind=bind) if step.bind else step
        for field, value in request_fields(step).items():
            if self._is_secret(step, field) and type(value) in (str, int, float) and value != "":
                hidden[field] = MASK
            elif isinstance(value, str) and self.holds_bytes(step, field):
                if is_masked(value) or self._secrets & {value, bytes_fields.text_in(value)}:
                    hidden[field] = MASK
                elif (clean := self._clean_bytes(value)) != value:
                    hidden[field] = clean
                    is_content = field.startswith("/body/") and field not in bind
                    is_unsure |= is_content and bytes_fields.is_opaque(value)
            elif isinstance(value, str):
                text = self._clean(value)
                is_address = field.startswith("/body/") and _EMAIL.fullmatch(value)
                if is_address or (is_masked(value) and _EMAIL.fullmatch(value)):
                    hidden[field] = f"{MASK}@example.com"
                elif is_masked(text) or value in self._secrets:
                    keeps_form = field == "/body" or resource_name(step.operation, text)
                    hidden[field] = text if keeps_form and is_masked(text) else MASK
        return with_values(replace(step, may_be_refused=is_unsure), hidden) if hidden else step

    def fill_masks(self, steps: Sequence[Step], case: str) -> Steps:
        """Replace each mask in a case's steps with a made-up value, unique at replay if it can be.

        A made-up token opens nothing, so a step with one may be refused.
        """
        filled = []
        for number, step in enumerate(steps):
            sent, values, bind = request_fields(step), {}, dict(step.bind)
            masked = [f for f, value in sent.items() if isinstance(value, str) and is_masked(value)]
            for field in (field for field in masked if field not in step.bind):
                tag = f"{self._seed} {case} {number} {field_name(field)}"
                value = self._make_up_value(step, field, sent[field], tag)
                if isinstance(value, Text | Unique):
                    bind[field] = value
                else:
                    values[field] = value
            is_guess = any(self.is_guess(step, f) for f in masked if f not in step.bind)
            step = with_values(step, values | dict.fromkeys(set(masked) & set(bind), "x"))
            header = {k: v if isinstance(v, str) else json.dumps(v) for k, v in step.header.items()}
            is_unsure = step.may_be_refused or is_guess
            filled.append(replace(step, header=header, bind=bind, may_be_refused=is_unsure))
        return tuple(filled)

    def is_guess(self, step: Step, field: str) -> bool:
        """Whether a field holds a token, for which a made-up value will hardly do."""
        is_chosen = re.search("pass|pw", field_name(field), re.IGNORECASE)
        is_given = self._user_values.rule(step.operation, field)
        is_token = self._is_secret(step, field) or field_name(field).lower() in _BARE_TOKEN_NAMES
        return is_token and not is_chosen and not is_given

    def is_given(self, step: Step, field: str) -> bool:
        """Whether a field's value is the user's, or is yet to be made up."""
        value = request_fields(step).get(field)
        return bool(self._user_values.rule(step.operation, field)) or is_masked(str(value))

    def matching(self, pattern: str) -> list[Any]:
        """Texts that match a regular expression, drawn once for each pattern."""
        if pattern not in self._drawn:
            self._drawn[pattern] = _without_masked_values(
                schema_values.matching(pattern, _DRAWS, self._seed)
            )
        if not self._drawn[pattern]:
            raise RestmeterError(f"found no ASCII text that matches {pattern!r}. Give a list.")
        return self._drawn[pattern]

    def schema_of(self, step: Step, field: str) -> dict[str, Any]:
        """A field's schema. In a gRPC call, the descriptors know it however deep the field lies."""
        name, (place, *keys) = step.operation, split_pointer(field)
        schema = self._inputs[name].schema_at(field) if name in self._inputs else {}
        if schema or not isinstance(name, MethodName) or not (messages := self._targets.messages):
            return schema
        if place == "body":
            return messages.schema_in_request(name.partition(" ")[2], step.body, keys)
        return {"type": "string", "format": "byte"} if field.endswith("-bin") else {}

    def holds_bytes(self, step: Step, field: str) -> bool:
        is_grpc_call = isinstance(step.operation, MethodName)
        return is_grpc_call and self.schema_of(step, field).get("format") == "byte"

    def lacks_content(self, step: Step) -> bool:
        """Whether a recorded call had bytes that are masked whole, so that nothing can stand in."""
        sent = request_fields(step) if isinstance(step.operation, MethodName) else {}
        return any(
            bytes_fields.is_lost(value)
            and not (self._is_secret(step, field) or names_its_thing(step.operation, field))
            for field, value in sent.items()
            if isinstance(value, str) and field not in step.bind and self.holds_bytes(step, field)
        )

    def _secrets_in_bytes(self, step: Step) -> Iterator[str]:
        sent = request_fields(step) if isinstance(step.operation, MethodName) else {}
        for field, value in sent.items():
            if isinstance(value, str) and self.holds_bytes(step, field):
                text = bytes_fields.text_in(value)
                if self._is_secret(step, field) and not bytes_fields.is_opaque(value):
                    yield text
                yield from (each.value for each in named_values(text, is_secret, is_wholly_secret))

    def _without_secrets(self, text: str) -> str:
        text = without_secrets(text, MASK, lambda name: is_secret(name) or may_be_secret(name))
        return _WORD.sub(lambda word: MASK if word[0] in self._secrets else word[0], text)

    def _is_secret(self, step: Step, field: str) -> bool:
        operation = step.operation
        known = self._is_secret_anywhere(operation, field, operation in self._inputs)
        return self._is_secret_in(step, field) if known is None else known

    def _judge_by_name(self, operation: str, field: str, _is_declared: bool) -> bool | None:
        """Whether a field is secret in every request. None if that depends on its neighbours.

        `_is_declared` only keeps the cache apart for an operation whose inputs are added later.
        """
        if isinstance(operation, MethodName) or _LABELLED_FIELD.search(field):
            return None
        return self._is_secret_in(Step(operation), field)

    def _is_secret_in(self, step: Step, field: str) -> bool:
        schema, name = self.schema_of(step, field), field_name(field)
        named = is_secret(name) or any(map(may_be_secret, split_pointer(field)[1:]))
        if isinstance(step.operation, MethodName) and _FORMAT_NAME.search(name):
            named = is_secret(name)
        else:
            named = named or any(map(is_secret, self._labels_of(step, field)))
        named = named and "enum" not in schema
        return named or schema.get("format") == "password"

    def _labels_of(self, step: Step, field: str) -> Iterator[str]:
        """What the fields beside a `value` or a model's input say that it is, as a `key` does."""
        for found in _LABELLED_FIELD.finditer(field) if field.startswith("/body/") else ():
            above = field[: found.start()]
            holder = value_at(vars(step), above)
            for name, label in holder.items() if isinstance(holder, dict) else ():
                if name.lower() in LABELS and isinstance(label, str):
                    is_encoded = self.holds_bytes(step, child_pointer(above, name))
                    yield bytes_fields.text_in(label) if is_encoded else label

    def _make_up_value(self, step: Step, field: str, masked: str, tag: str) -> Any:
        """A value for a masked field: the user's, else one that suits its name or its schema."""
        operation, schema = step.operation, self.schema_of(step, field)
        digest = hashlib.sha256(tag.encode()).hexdigest()
        if rule := self._user_values.rule(operation, field):
            values = self.matching(rule) if isinstance(rule, str) else rule
            value = as_declared_type(
                self._take_in_turn(values, repr(rule), tag), schema.get("type")
            )
            if isinstance(rule, str) and isinstance(value, str):
                return unique_like(value, lambda text: bool(re.fullmatch(rule, text))) or value
            return value
        if field == "/body":
            return MASKED.sub(f"x{digest[:8]}", masked)
        if self.holds_bytes(step, field) and not names_its_thing(operation, field):
            return bytes_fields.as_base64(f"Pw-{digest[:8]}-7x")
        if isinstance(operation, MethodName) and (unique := unique_in_message("", schema)):
            return unique
        hints = ("email" * ("@" in masked), str(schema.get("format")), field_name(field))
        forms = (
            f for h in hints for name, f in _TEMPLATES_BY_NAME.items() if re.search(name, h, re.I)
        )
        form = next(forms, None)
        text = (form or "x{hex}").format(hex=digest[:8], digits=f"{int(digest, 16) % 100:02}")
        if fits_schema(text, schema) and (form or "format" not in schema):
            before, has_hex, after = text.partition(digest[:8])
            is_free = has_hex and fits_schema(f"{before}{UNIQUE_SAMPLE}{after}", schema)
            return Text(tuple(filter(None, (before, Unique(), after)))) if is_free else text
        if (key := json.dumps(schema)) not in self._drawn:
            self._drawn[key] = _without_masked_values(
                schema_values.draw(narrow_to_plausible(schema), _DRAWS, self._seed)
            )
        value = self._take_in_turn(self._drawn[key] or [text], key, tag)
        is_free = isinstance(value, str) and "format" not in schema
        return (is_free and unique_like(value, partial(fits_schema, schema=schema))) or value

    def _take_in_turn(self, values: Sequence[Any], key: str, tag: str) -> Any:
        """Give each new `tag` the next of the values, and a known one the same as before."""
        turns = self._turns.setdefault(key, {})
        return values[turns.setdefault(tag, len(turns)) % len(values)]


def _may_be_noted(value: Any) -> TypeGuard[str]:
    """Whether a value is long enough to be known as a secret in another field."""
    return isinstance(value, str) and len(value) >= 8


def _has_own_text(bound: Text) -> bool:
    """Whether a text holds more than references, marks between them and a word such as `Bearer`."""
    own = "".join(part if isinstance(part, str) else "\0" for part in bound.parts)
    return not re.fullmatch(r"(?i:(?:bearer|token|jwt|key) )?[\W_]*", own)


def _without_masked_values(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if not is_masked(json.dumps(value))]


_is_masked_key = lru_cache(4096)(is_masked)


def _has_masked_key(node: Any) -> bool:
    if isinstance(node, dict):
        return any(map(_is_masked_key, node)) or any(map(_has_masked_key, node.values()))
    return isinstance(node, list) and any(map(_has_masked_key, node))


def _without_masked_keys(node: Any) -> Any:
    """A copy without the fields whose very names are masked."""
    if isinstance(node, dict):
        return {
            key: _without_masked_keys(value) for key, value in node.items() if not is_masked(key)
        }
    return list(map(_without_masked_keys, node)) if isinstance(node, list) else node


def fits_schema(text: str, schema: dict[str, Any]) -> bool:
    """Whether a text keeps to a field's type, length and pattern, and no list limits it."""
    try:
        return bool(
            schema.get("type", "string") == "string"
            and not schema.keys() & {"enum", "const"}
            and schema.get("minLength", 0) <= len(text) <= schema.get("maxLength", len(text))
            and re.search(schema.get("pattern", ""), text)
        )
    except (re.error, TypeError):  # a limit that cannot be read cannot be kept to
        return True
