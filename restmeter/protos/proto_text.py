"""The little that is read of a `.proto` file's text before protoc gets it."""

import re

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_IMPORT = re.compile(r"""\bimport\s*(?:(?:public|weak|option)\s*)?["']([^"'\n]+)["']\s*;""")
_PACKAGE = re.compile(r"\bpackage\s+([\w.]+)\s*;")
_SERVICE = re.compile(r"\bservice\s+\w+\s*\{")
_TOKEN = re.compile(rf"{_STRING}|\boption\s*\(|\w+|.", re.DOTALL)


def imports_in(text: str) -> list[str]:
    return _IMPORT.findall(_without_comments(text))


def package_of(text: str) -> str | None:
    found = _PACKAGE.search(_without_comments(text))
    return found[1] if found else None


def has_service(text: str) -> bool:
    return bool(_SERVICE.search(_without_comments(text)))


def without_extensions(text: str, imports: set[str]) -> str:
    """The text without these imports, and without the options that some import must define.

    Those steer generators and validators, and change no message.
    """
    text = _IMPORT.sub(
        lambda found: "" if found[1] in imports else found[0], _without_comments(text)
    )
    kept, held, depth = [], list[str](), 0
    for token in _TOKEN.findall(text):
        if not held and token != "[" and not (token.startswith("option") and token.endswith("(")):
            kept.append(token)
            continue
        held.append(token)
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if not depth and token == ("]" if held[0] == "[" else ";"):
            kept += held if held[0] == "[" and "(" not in held else []
            held = []
    return "".join(kept + held)


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or " ", text)
