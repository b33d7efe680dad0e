"""What the user chooses about anonymizing: the rules, and the key that pseudonyms come from."""

from collections.abc import Iterable
from pathlib import Path

from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError
from restmeter.formats.files import read_bytes
from restmeter.proxy_addons.folder import RecordingError
from restmeter.proxy_addons.redaction.keys import checked_key, key_from_environment
from restmeter.proxy_addons.redaction.rules import Rules


def read_rules(settings: Settings, more_names: Iterable[str] = ()) -> Rules:
    """The built-in rules with those of the `[anonymize]` table, and `more_names` of secrets."""
    table = settings.command_table("anonymize")
    names = [*table.get("names", ()), *more_names]
    return Rules(names, table.get("patterns", ()), table.get("keep", ()))


def read_key(file: Path | None = None) -> bytes:
    """The key for pseudonyms: from the file, else from the environment, else a random one."""
    try:
        return checked_key(read_bytes(file, 1 << 16), str(file)) if file else key_from_environment()
    except RecordingError as error:
        raise RestmeterError(str(error)) from error
