"""Guesses from names alone what a field identifies: `/path/id` of `GET /rooms/{id}` is a room."""

import re
from functools import lru_cache
from typing import NamedTuple

from restmeter.openapi.templates import BRACES, parameter_names, split_key
from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import child_pointer, request_fields, split_pointer
from restmeter.suites.model import Step

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
KEY_WORDS = {"id", "uuid", "guid", "key", "slug", "ref", "code", "number", "pk"}
_FORMER = re.compile(r"^/body/(?:old|current|src|from)_(?=\w+$)")
# A noun in any other message, such as `copy_from`, refers to another thing of its kind.
_DESCRIBING = re.compile(
    r"/body(?:/(?:details|spec|info|definition|credential|config|configuration|options|settings"
    r"|metadata|params|parameters|properties|attributes|data))?/\w+"
)
_WRAPPERS = {"data", "content", "result", "embedded", "payload", "value"}
_VERBS = {"create", "add", "new", "search", "list", "all", "get", "update", "delete"}


class FieldMeaning(NamedTuple):
    """What a field's name and place say about its value."""

    words: tuple[str, ...]  # of the field's own name
    things: frozenset[str]  # what it may identify
    is_key: bool

    def feeds(self, wanted: "FieldMeaning", in_path: bool) -> bool:
        """Whether a response field of this name is what a request field asks for."""
        if self.is_key and self.things & wanted.things:
            return True
        if self.words != wanted.words or not self.words:
            return False
        if set(self.words) <= KEY_WORDS:  # every kind of thing has an `id`
            return False
        return in_path or wanted.is_key


class Collection(NamedTuple):
    """The start of a path, up to where it names a thing."""

    segments: tuple[str, ...]  # with `{}` for each parameter
    parents: tuple[str, ...]  # the names of those parameters in one operation

    @property
    def things(self) -> frozenset[str]:
        """What its members are called."""
        return _things_at(self.segments)


@lru_cache(maxsize=16384)
def _things_at(segments: tuple[str, ...]) -> frozenset[str]:
    return next(filter(None, (stems(s) - _VERBS for s in segments[::-1])), frozenset())


@lru_cache(maxsize=16384, typed=True)
def guess_meaning(operation: str, pointer: str) -> FieldMeaning:
    """Guess what a field identifies from its name, else from what holds it, else from the path."""
    place, *keys = (key for key in split_pointer(pointer) if not key.isdigit())
    template = split_key(operation.partition(" ")[2])[0]
    template = operation.noun if isinstance(operation, MethodName) else template
    own = _stemmed_words(keys[-1]) if keys else ("id",)  # a body that is one bare value
    own = _stemmed_words("owner") if is_namespace(operation, pointer) else own
    things = set(own) - KEY_WORDS
    if not things:
        if place == "path":
            template = template.partition("{" + keys[0])[0]
        segments = [part for part in template.split("/") if "{" not in part]
        holders = (set(_stemmed_words(holder)) - _WRAPPERS - _VERBS for holder in keys[-2::-1])
        things = next(filter(None, holders), set())
        if things <= {"item"}:
            things |= next(
                filter(None, (set(_stemmed_words(s)) - _VERBS for s in segments[::-1])), set()
            )
    return FieldMeaning(own, frozenset(things), bool(own) and own[-1] in KEY_WORDS)


def is_namespace(operation: str, pointer: str) -> bool:
    """Whether a field is the first of two inferred parameters that name one thing together.

    What a specification calls `/repos/{owner}/{repo}` is inferred as `{repo_id}/{repo_id_2}`.
    """
    name = pointer.removeprefix("/path/")
    return f"/{{{name}}}/{{{name}_2}}" in operation and f"/{{{name}_3}}" not in operation


@lru_cache(maxsize=16384, typed=True)
def segments_of(operation: str) -> tuple[str, ...]:
    """The parts of an operation's path between its slashes."""
    return tuple(filter(None, split_key(operation.partition(" ")[2])[0].split("/")))


def filled_path(step: Step) -> tuple[str, ...]:
    """The same for a step, with its values in place of the parameters."""
    return tuple(
        BRACES.sub(lambda name: str(step.path.get(name[0][1:-1], name[0])), part)
        for part in segments_of(step.operation)
    )


@lru_cache(maxsize=16384, typed=True)
def collection_of(operation: str, parameter: str | None = None) -> Collection:
    """What a path parameter picks a member of.

    Without one, it is what the operation adds to, lists, or changes a member of.
    A gRPC method's is the noun of its name.
    """
    if isinstance(operation, MethodName):
        return Collection((singular(operation.noun),), ())
    segments, end = segments_of(operation), len(segments_of(operation))
    if parameter is not None:
        end = next((at for at, s in enumerate(segments) if parameter in parameter_names(s)), end)
    elif last_parameter(operation):
        end -= 1
    parents = tuple(name for segment in segments[:end] for name in parameter_names(segment))
    return Collection(tuple(BRACES.sub("{}", segment) for segment in segments[:end]), parents)


@lru_cache(maxsize=16384, typed=True)
def last_parameter(operation: str) -> str | None:
    """The parameter that an operation's path ends in, if it does."""
    return next(iter(parameter_names("".join(segments_of(operation)[-1:]))), None)


@lru_cache(maxsize=16384, typed=True)
def is_own_id(operation: str, pointer: str) -> bool:
    """Whether an answer's field is a key of what the operation's collection holds."""
    meaning = guess_meaning(operation, pointer)
    return meaning.is_key and bool(meaning.things & collection_of(operation).things)


def is_made_at(operation: str, status: int | None, pointer: str) -> bool:
    """Whether a call created the thing that its path ends in, and this field names that."""
    return status == 201 and pointer == f"/path/{last_parameter(operation)}"


def is_adding(operation: str, status: int | None) -> bool:
    """Whether a call got a 201, or is a POST to a collection and not to one of its members."""
    if isinstance(operation, MethodName):
        return operation.creates
    return status == 201 or (operation.startswith("POST ") and not last_parameter(operation))


@lru_cache(maxsize=16384, typed=True)
def names_its_thing(operation: str, pointer: str) -> bool:
    """Whether a body field is a name or a key of the thing that the operation writes.

    In `POST /products`, so are `sku` and `product.name`, but not `category.name` or `shopId`.
    So is the `topic` of the gRPC method `CreateTopic`.
    """
    if isinstance(operation, MethodName) and operation.deed in ("create", "register"):
        is_noun = stems(split_pointer(pointer)[-1]) == collection_of(operation).things
        if is_noun and operation.creates and _DESCRIBING.fullmatch(pointer):
            return True
    if _names_whole(operation, pointer):
        return False
    words = stems(split_pointer(pointer)[-1]) - _own_words(operation)
    return is_own_field(operation, pointer) and len(words) == 1 and words <= _NAME_WORDS


def _names_whole(operation: str, pointer: str) -> bool:
    """Whether a field is like the `cart_id` of `AddCartItem`: that of what gets a new part."""
    if not isinstance(operation, MethodName) or operation.deed != "add":
        return False
    whole, _, part = operation.noun.rpartition(" ")
    words = stems(split_pointer(pointer)[-1])
    return bool(words & stems(whole)) and words.isdisjoint(stems(part))


def picks_own_thing(operation: str, pointer: str) -> bool:
    """Whether a field says which thing a gRPC method acts on, as the end of a path does in REST.

    So do `id`, `name`, `item_id` and `item` in `GetItem`, and `old_name` in `RenameItem`.
    """
    if not isinstance(operation, MethodName) or operation.creates:
        return False
    pointer = without_former(operation, pointer)
    is_noun = stems(split_pointer(pointer)[-1]) == collection_of(operation).things
    return names_its_thing(operation, pointer) or (is_noun and is_own_field(operation, pointer))


def without_former(operation: str, pointer: str) -> str:
    """What a field is called elsewhere that says where a rename or a move starts."""
    moves = isinstance(operation, MethodName) and {"rename", "move"} & set(operation.words)
    return _FORMER.sub("/body/", pointer) if moves else pointer


def names_lock(operation: str, pointer: str) -> bool:
    """Whether a field names the lock that a gRPC call takes. A bare `id` is of what is there."""
    locks = isinstance(operation, MethodName) and operation.locks
    return locks and pointer != "/body/id" and names_its_thing(operation, pointer)


def picks_thing(operation: str, pointer: str) -> bool:
    """Whether a field is of the path or, in a gRPC call, is one that REST would have there."""
    if not isinstance(operation, MethodName):
        return pointer.startswith("/path/")
    is_id = pointer.count("/") == 2 and guess_meaning(operation, pointer).words[-1:] == ("id",)
    is_parent = is_id and pointer.startswith("/body/") and not names_its_thing(operation, pointer)
    return is_parent or picks_own_thing(operation, pointer)


def picking_fields(step: Step) -> list[str]:
    """The fields of a step that `picks_thing`."""
    if not isinstance(step.operation, MethodName):
        return [child_pointer("/path", name) for name in step.path]
    sent = (field for field, value in request_fields(step).items() if type(value) in (str, int))
    return [field for field in sent if picks_thing(step.operation, field)]


@lru_cache(maxsize=16384, typed=True)
def is_own_field(operation: str, pointer: str) -> bool:
    """Whether a body field is of the thing that the operation writes, and not of a part of it."""
    place, *keys = split_pointer(pointer)
    if place != "body" or not keys or keys[-1].isdigit():
        return False
    return stems(*keys[:-1]) <= _own_words(operation)


def _own_words(operation: str) -> frozenset[str]:
    things = collection_of(operation).things
    return things | _WRAPPERS | stems("attributes", *["identity"] * bool(things & ACCOUNT_WORDS))


def singular(word: str) -> str:
    word = re.sub(r"(?<=[^aeiouv])ies$", "y", word)
    return re.sub(r"(?:(?<=ch|sh|ss)es|(?<=x)es|(?<![sui])s)$", "", word)


@lru_cache(maxsize=16384)
def stems(*names: str) -> frozenset[str]:
    """The words of some names, in a form that the singular and the plural share."""
    return frozenset(word for name in names for word in _stemmed_words(name))


@lru_cache(maxsize=16384, typed=True)
def _stemmed_words(name: str) -> tuple[str, ...]:
    return tuple(_stem(word.lower()) for word in _WORD.findall(name))


def _stem(word: str) -> str:
    """Cut a word to a stem that both forms share: `branch` and `branches`, `case` and `cases`."""
    if word in KEY_WORDS | _WRAPPERS | _VERBS:
        return word
    if (bare := word.removesuffix("s")) in KEY_WORDS | _WRAPPERS | _VERBS:
        return bare
    return re.sub(r"(?:ies|ie|y|s*es|s*e|s+)$", "", word[:60]) or word


ACCOUNT_WORDS = stems("user account member customer profile person people principal admin staff")
SELF_WORDS = stems("me self myself whoami userinfo current")
# A field of such a name holds an account.
OWNER_WORDS = ACCOUNT_WORDS | stems(
    "owner author creator assignee sender recipient by collaborator contributor reviewer follower "
    "followee friend participant"
)
_NAME_WORDS = KEY_WORDS | stems("name title label username login handle nickname email sku isbn")
