"""Reads auth files in the Web Fuzzing Commons format."""

from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_document
from restmeter.proxy_addons.auth import accounts
from restmeter.proxy_addons.auth.accounts import Account
from restmeter.proxy_addons.folder import RecordingError


def load_auth(path: Path | str, user: str | None = None) -> Account:
    """The account named `user`, or the first, as checked JSON data with `authTemplate` merged."""
    try:
        return accounts.choose_account(load_document(Path(path)), str(path), user)
    except RecordingError as error:
        raise RestmeterError(str(error)) from error


def load_accounts(path: Path | str) -> dict[str, Account]:
    """Every account by its name, in the file's order."""
    try:
        found = accounts.merged_accounts(load_document(Path(path)), str(path))
        return {name: accounts.check_account(account, str(path)) for name, account in found.items()}
    except RecordingError as error:
        raise RestmeterError(str(error)) from error


def read_account(auth: Path | None, user: str | None) -> "Account | None":
    """The account that `--auth` and `--auth-user` choose, if any."""
    if auth is None:
        if user is not None:
            raise RestmeterError("--auth-user names a user of an auth file. Add --auth FILE.")
        return None

    return load_auth(auth, user)
