"""Real APIs with accounts, Kinto and json-server-auth, in which a regression can be planted.

    api = APIS["kinto"]
    with api.running(folder) as url:
        traffic = api.users(url, seed=1)  # the text of a HAR file
        plant(folder, "dropped field")  # or give it to `running`; None takes it out again

| regression | Kinto, on a record | json-server-auth, on a note |
|---|---|---|
| new 500 | PATCH | PATCH |
| dropped field | GET loses `data.last_modified` | GET loses `id` |
| changed type | GET has it as text | GET has it as text |
| no credentials check | GET answers without credentials | the same |
| no ownership check | PATCH is open to any account | the same |
| slowdown | DELETE takes 3 s more | the same |
"""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import needs
from foreign_apis import installed, users

_FOLDER = Path(__file__).resolve().parent
PASSWORD = "Test-pass-77"
REGRESSIONS = (
    "new 500",
    "dropped field",
    "changed type",
    "no credentials check",
    "no ownership check",
    "slowdown",
)


def plant(folder, regression):
    """Switch the regression of the server that runs in `folder`. It holds from the next request."""
    assert regression in (None, *REGRESSIONS)
    (folder / "regression").write_text(regression or "")


class Kinto:
    """Anyone may sign up, and any account may create buckets."""

    auth = "auth:\n" + "".join(
        f'  - {{name: {name}, fixedHeaders: [{{name: Authorization, value: "{value}"}}]}}\n'
        for name, value in (
            ("one", users.basic("qa1", PASSWORD)),
            ("two", users.basic("qa2", PASSWORD)),
        )
    )
    users = staticmethod(users.of_kinto)

    @contextmanager
    def running(self, folder, regression=None):
        """The URL of a fresh server, without its `/v1`. Its output goes to `server.log`."""
        folder.mkdir(parents=True, exist_ok=True)
        port = _free_port()
        command, _ = installed.kinto(folder, str(port))
        shutil.copy(_FOLDER / "kinto_regressions.py", folder)
        settings = (folder / "kinto.ini").read_text()
        for old, new in (
            ("bucket_create_principals = system.Everyone", "bucket_create_principals = {0}"),
            ("account_write_principals = system.Everyone", "account_write_principals = {1}"),
            ("kinto.includes = ", "kinto.includes = kinto_regressions "),
        ):
            assert old in settings
            settings = settings.replace(old, new.format("system.Authenticated", "account:admin"))
        (folder / "kinto.ini").write_text(settings)
        with _serving(command, folder, port, regression) as url:
            for name in ("qa1", "qa2"):
                body = {"data": {"password": PASSWORD}}
                users.Client(url).send("PUT", f"/v1/accounts/{name}", body, expect=201)
            yield url

    def spec(self, folder, url):
        """Write the specification that the server at `url` publishes, and return its path."""
        with build_opener(ProxyHandler({})).open(f"{url}/v1/__api__", timeout=60) as response:
            (path := folder / "openapi.json").write_bytes(response.read())
        return path


class JsonServerAuth:
    """Users and notes are their owner's. Posts are for anyone who has logged in."""

    auth = json.dumps(
        {
            "auth": [
                {
                    "name": name,
                    "loginEndpointAuth": {
                        "payloadUserPwd": {"username": email, "password": PASSWORD}
                        | {"usernameField": "email", "passwordField": "password"}
                    },
                }
                for name, email in (("one", "qa1@example.com"), ("two", "qa2@example.com"))
            ],
            "authTemplate": {
                "loginEndpointAuth": {
                    "verb": "POST",
                    "endpoint": "/login",
                    "contentType": "application/json",
                    "token": {
                        "extractFrom": "body",
                        "extractSelector": "/accessToken",
                        "sendIn": "header",
                        "sendName": "Authorization",
                        "sendTemplate": "Bearer {token}",
                    },
                }
            },
        }
    )
    users = staticmethod(users.of_json_server)

    @contextmanager
    def running(self, folder, regression=None):
        """The URL of a fresh server. Its output goes to `server.log`."""
        folder.mkdir(parents=True, exist_ok=True)
        port = _free_port()
        (folder / "node_modules").symlink_to(installed.node_modules())
        shutil.copy(_FOLDER / "notes_server.js", folder)
        command = [needs.program("node"), "notes_server.js", str(port)]
        with _serving(command, folder, port, regression) as url:
            for name in ("qa1", "qa2"):
                body = {"email": f"{name}@example.com", "password": PASSWORD, "name": name}
                users.Client(url).send("POST", "/register", body, expect=201)
            yield url

    def spec(self, folder, url):
        """Copy our specification of it, and return the copy's path."""
        return Path(shutil.copy(_FOLDER / "notes_openapi.yaml", folder / "openapi.yaml"))


APIS = {"kinto": Kinto(), "json-server-auth": JsonServerAuth()}


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def _serving(command, folder, port, regression):
    plant(folder, regression)
    with (log := folder / "server.log").open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not _listens(port):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False
