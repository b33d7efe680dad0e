"""Looks whether the installed mitmproxy has the names that a patch relies on."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import CodeType, FunctionType
from typing import Any, NamedTuple

_ABSENT = object()


class Targets(NamedTuple):
    """What a patch needs of one module or class. Each list is of names, between spaces."""

    owner: str  # "package.module" or "package.module:Class"
    has: str = ""  # its functions, classes and constants
    sets: str = ""  # attributes that a class's methods give to its instances
    looks_up: str = ""  # globals to replace, which has an effect only if the module uses them


def find_missing(needed: Iterable[Targets]) -> list[str]:
    """The dotted name of each target that is not there."""
    missing = []
    for targets in needed:
        path = targets.owner.replace(":", ".")
        owner = _resolve(targets.owner)
        if owner is _ABSENT:
            missing.append(path)
            continue
        names = [name for name in targets.has.split() if not _has(owner, name)]
        names += [name for name in targets.sets.split() if not _sets(owner, name)]
        names += [name for name in targets.looks_up.split() if not _looks_up(owner, name)]
        missing += [f"{path}.{name}" for name in names]
    return missing


def find_changed_signatures(*subclasses: type) -> list[str]:
    """Each method of these classes that is called otherwise than the one that it overrides."""
    changed = []
    for subclass in subclasses:
        base = subclass.__mro__[1]
        for name, method in vars(subclass).items():
            stock = getattr(base, name, None)
            if inspect.isfunction(method) and stock and _shape(method) != _shape(stock):
                parameters = ", ".join(inspect.signature(method).parameters)
                changed.append(f"{base.__module__}.{base.__name__}.{name}({parameters})")
    return changed


def instance_attributes(cls: type) -> set[str]:
    """The attributes that a class's own constructor sets."""
    return _operands(cls.__init__.__code__, "STORE_ATTR")  # type: ignore[misc]


def _resolve(owner: str) -> Any:
    module_name, _, class_name = owner.partition(":")
    try:
        module = import_module(module_name)
    except ImportError:
        return _ABSENT
    return getattr(module, class_name, _ABSENT) if class_name else module


def _has(owner: Any, name: str) -> bool:
    found = getattr(owner, name, _ABSENT)
    return found is not _ABSENT and not getattr(found, "__isabstractmethod__", False)


def _sets(cls: type, name: str) -> bool:
    """Read from the bytecode, since most of these classes can be made only for a connection."""
    return _any_code_does("STORE_ATTR", name, cls.__mro__)


def _looks_up(module: Any, name: str) -> bool:
    classes = [value for value in vars(module).values() if isinstance(value, type)]
    own_classes = [cls for cls in classes if cls.__module__ == module.__name__]
    return hasattr(module, name) and _any_code_does("LOAD_GLOBAL", name, [module, *own_classes])


def _any_code_does(operation: str, name: str, owners: Iterable[Any]) -> bool:
    return any(
        name in code.co_names and name in _operands(code, operation)
        for owner in owners
        for code in _functions_code(owner)
    )


def _functions_code(owner: Any) -> Iterator[CodeType]:
    for value in vars(owner).values():
        if isinstance(value, FunctionType):
            yield getattr(inspect.unwrap(value), "__code__", value.__code__)


def _operands(code: CodeType, operation: str) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname == operation}


def _shape(function: Any) -> tuple[bool, list[object]]:
    """All that a caller depends on, which leaves out the names of positional parameters."""
    parameters = inspect.signature(function).parameters.values()
    kinds: list[object] = [p.name if p.kind is p.KEYWORD_ONLY else p.kind for p in parameters]
    return inspect.iscoroutinefunction(function), kinds
