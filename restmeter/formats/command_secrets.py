"""Masks what looks like a credential among a command's words."""

import re
from collections.abc import Sequence

from restmeter.proxy_addons.redaction.secret_names import is_secret
from restmeter.proxy_addons.redaction.shared_text import message_without_secrets
from restmeter.proxy_addons.redaction.text import MASK

_VARIABLE = re.compile(r"(\$\{\w+\})")
_ACCOUNT_OPTION = "(?:-a|-u|--user)"  # as in Schemathesis, HTTPie and curl
_NAME_AND_PASSWORD = r"[^:/\s]+:(?!//|\$\{)"


def masked_command(words: Sequence[str]) -> list[str]:
    return list(map(_masked_word, words, ["", *words]))


def _masked_word(word: str, before: str) -> str:
    option = re.fullmatch(r"--([\w.-]+)", before)
    if option and is_secret(option[1]) and not word.startswith(("-", "${")):
        return MASK
    if re.fullmatch(_ACCOUNT_OPTION, before):
        word = re.sub(rf"^({_NAME_AND_PASSWORD}).+", rf"\g<1>{MASK}", word)
    word = re.sub(rf"((?<!\S){_ACCOUNT_OPTION}[ =]{_NAME_AND_PASSWORD})\S+", rf"\g<1>{MASK}", word)
    pieces = _VARIABLE.split(word)  # a variable's name is no secret
    return "".join(message_without_secrets(piece, MASK, is_secret, ()) for piece in pieces)
