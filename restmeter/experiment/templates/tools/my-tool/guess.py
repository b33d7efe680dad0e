"""A tiny testing tool: guess.py [METHOD...] calls random operations with random values.

It reads a specification in JSON, and needs only Python. Put your own tool in its place.
"""

import json
import os
import random
import re
import sys
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
VALUES = [0, 1, 2, -1, 2**31, "", "a", "two words", "é"]
REQUESTS = 2000


def main() -> None:
    random.seed(os.environ.get("SEED"))
    spec = json.loads(Path(os.environ["SPEC"]).read_bytes())
    operations = [
        (method, path, item[method.lower()])
        for path, item in spec["paths"].items()
        for method in sys.argv[1:] or METHODS
        if method.lower() in item
    ]
    for _ in range(REQUESTS):
        method, path, operation = random.choice(operations)
        filled = re.sub(r"\{[^}]*}", lambda _: quote(str(guess(spec, {}))), path)
        target = os.environ.get("BASE_PATH", "") + filled
        query = {
            parameter["name"]: guess(spec, parameter.get("schema", {}))
            for parameter in operation.get("parameters", [])
            if parameter.get("in") == "query" and random.random() < 0.5
        }
        content = operation.get("requestBody", {}).get("content", {}).get("application/json")
        body = json.dumps(guess(spec, content.get("schema", {}))) if content else None
        send(method, f"{target}?{urlencode(query)}" if query else target, body)


def guess(spec: Any, schema: Any, depth: int = 0) -> Any:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        schema = spec.get("components", {}).get("schemas", {}).get(name, {})
    if "properties" in schema and depth < 3:
        return {name: guess(spec, part, depth + 1) for name, part in schema["properties"].items()}
    return random.choice(schema.get("enum", VALUES))


def send(method: str, target: str, body: str | None) -> None:
    connection = HTTPConnection(os.environ["HOST"], int(os.environ["PORT"]), timeout=10)
    try:
        connection.request(method, target, body, {"Content-Type": "application/json"})
        connection.getresponse().read()
    except (OSError, HTTPException) as error:
        print(f"{method} {target}: {error}", file=sys.stderr)
    finally:
        connection.close()


if __name__ == "__main__":
    main()
