"""Seeded requests for the shop, each with the bug that it would run into.

Every server has these causes of a 5XX. Their names appear in no request, response or log.

coupon, country  Two lines of POST /orders, which raise the same type.
unit-price       A helper that GET /products/{product}/price and POST /quotes both call.
report           An error that is wrapped in another.
pattern          Raised inside the library of regular expressions.
shelf            Rare: one request in a hundred.
clerk            Every third valid quote, whatever it looks like.
unavailable      A deliberate 503, with no trace.
wrapping         A third line of POST /orders, only where SHOP_NEW_BUG is set.
"""

import json
import random
import string
from typing import NamedTuple
from urllib.parse import quote


class Call(NamedTuple):
    method: str
    path: str
    body: bytes = b""
    cause: str | None = None  # what is to blame if the answer is a 5XX
    logs_handled_error: bool = False


def plan_calls(count, seed):
    """Each hundred calls hold every kind in the same shares, and about half of them succeed."""
    rng, calls = random.Random(seed), []
    while len(calls) < count:
        hundred = [make() for share, make in _kinds_of_call(rng) for _ in range(share)]
        calls += rng.sample(hundred, len(hundred))
    return calls[:count]


def _kinds_of_call(rng):
    """How many calls in a hundred are of each kind, and a function that makes one."""
    number = rng.randint

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=number(5, 9)))

    def product(shelf=None):
        return f"/products/{number(1, 199) * 50 + (shelf or number(0, 48))}"

    def get(path, cause=None, **more):
        return Call("GET", path, cause=cause, **more)

    def post(path, cause, **fields):
        return Call("POST", path, json.dumps(fields).encode(), cause)

    def order(cause=None, **changes):
        coupon, country = rng.choice(["NONE", "SPRING", "STAFF"]), rng.choice(["DE", "FR", "IT"])
        fields = {"quantity": number(1, 500), "coupon": coupon, "country": country}
        return post("/orders", cause, **fields | changes)

    def broken_pattern():
        return quote(rng.choice(["({}", "[{}", "*{}", "{})"]).format(word()))

    return [
        (12, lambda: get(product())),
        (4, lambda: get(f"/products/{number(10_000, 99_999)}")),
        (1, lambda: get(product(shelf=49), "shelf")),
        (6, lambda: get(f"{product()}/price?pack={number(1, 24)}")),
        (5, lambda: get(f"{product()}/price?pack=0", "unit-price")),
        (3, lambda: get(f"{product()}/related?limit={number(1, 20)}")),
        (4, lambda: get(f"{product()}/related?limit={word()}", logs_handled_error=True)),
        (10, order),
        (7, lambda: order("coupon", coupon=word().upper())),
        (7, lambda: order("country", country=word().upper())),
        (3, lambda: order("wrapping", wrapping=word())),
        (12, lambda: post("/quotes", "clerk", total=number(1, 9999), count=number(1, 50))),
        (4, lambda: post("/quotes", "unit-price", total=number(1, 9999), count=0)),
        (4, lambda: get(f"/reports/{number(1990, 2030)}")),
        (5, lambda: get(f"/reports/{word()}", "report")),
        (4, lambda: get(f"/shelves?pattern={rng.choice([word(), number(0, 48)])}")),
        (5, lambda: get(f"/shelves?pattern={broken_pattern()}", "pattern")),
        (4, lambda: get(f"/exports/{number(1, 9999)}", "unavailable")),
    ]
