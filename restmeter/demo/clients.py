"""Two seeded testing tools with different strengths, so that their metrics differ."""

import json
import re
from contextlib import closing, suppress
from http.client import HTTPConnection
from random import Random
from typing import Any
from urllib.parse import urlencode, urlsplit

from restmeter.demo.operations import load_operations
from restmeter.demo.service import ACCOUNTS, CHOICES, Json

REQUESTS = 300
_WORDS = ("lobby", "standup", "caffè", "support", "ada@example.org")
_ODD_VALUES = ("", "NaN", "1.5", "' or 1=1 --", -1, 0, 2**40, None)


class BudgetSpent(Exception):
    """Ends a client, wherever it is."""


class Client:
    """One tool's connection to the API, and the number of requests that it has left.

    It speaks straight to one address: `http.client` heeds no HTTP_PROXY variable.
    """

    def __init__(self, url: str, budget: int = REQUESTS) -> None:
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.budget = budget

    def send(self, method: str, path: str, token: str = "", /, **fields: Any) -> tuple[int, Any]:
        """The status and JSON of the answer. `fields` are a POST's body, otherwise the query."""
        if self.budget == 0:
            raise BudgetSpent
        self.budget -= 1
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        body = None
        if fields and method == "POST":
            body, headers["Content-Type"] = json.dumps(fields).encode(), "application/json"
        elif fields:
            path += "?" + urlencode(fields)
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        return response.status, json.loads(response.read() or b"null")

    def log_in(self, name: str, password: str) -> str:
        """Log in, and return the token."""
        return str(self.send("POST", "/login", name=name, password=password)[1]["token"])

    def close(self) -> None:
        self.connection.close()


def fuzzer(client: Client, random: Random) -> None:
    """Sends odd values to random operations as one user, and learns nothing from the answers."""
    operations, token = load_operations(), client.log_in("alice", ACCOUNTS["alice"])
    while True:
        operation = random.choice(operations)
        path = re.sub(r"\{\w+}", str(random.randint(0, 12)), operation.path)
        fields = {
            name: _random_value(schema, random)
            for name, schema in operation.fields.items()
            if random.random() < 0.85
        }
        client.send(operation.method, path, token if random.random() < 0.9 else "", **fields)


def _random_value(schema: Json, random: Random) -> Any:
    if random.random() < (0.05 if "enum" in schema else 0.35):
        return random.choice(_ODD_VALUES)
    if schema["type"] == "integer":
        return random.randint(1, 12)
    return random.choice(schema.get("enum", _WORDS))


def walker(client: Client, random: Random) -> None:
    """Plays two users with valid values, and passes ids on from one answer to the next request."""
    client.send("GET", "/health")
    password = f"secret-{random.getrandbits(32):x}"
    client.send("POST", "/accounts", name="carol", password=password, email="carol@example.org")
    tokens = [client.log_in(*account) for account in (*ACCOUNTS.items(), ("carol", password))]
    while True:
        caller, callee = random.sample(tokens, 2)
        mine, theirs = (
            client.send("POST", "/rooms", token, name=random.choice(_WORDS))[1]["id"]
            for token in (caller, callee)
        )
        filters = {n: random.choice(CHOICES[n]) for n in random.sample(list(CHOICES), 2)}
        client.send("GET", "/rooms", caller, **filters)
        client.send("GET", f"/rooms/{theirs}", caller)
        call = client.send("POST", "/calls", caller, from_room=mine, to_room=theirs)[1]["id"]
        client.send("GET", "/calls", callee)
        endings = [
            ("POST", f"/calls/{call}/accept", callee),
            ("GET", f"/rooms/{theirs}/statistics", callee),
            ("DELETE", f"/rooms/{mine}", caller),
        ]
        if random.random() < 0.3:
            random.shuffle(endings)
        for ending in endings:
            client.send(*ending)


TOOLS = {"fuzzer": fuzzer, "walker": walker}


def drive(tool: str, url: str, seed: int) -> None:
    """Let one of `TOOLS` send `REQUESTS` requests to `url`."""
    with closing(Client(url)) as client, suppress(BudgetSpent):
        TOOLS[tool](client, Random(seed))
