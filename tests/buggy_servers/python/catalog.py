"""The shop's data and helpers, which the FastAPI and the Django server share."""

import itertools
import os
import random
import time

NEW_BUG = os.environ.get("SHOP_NEW_BUG")
LAST_PRODUCT = 9999
COUPONS = {"NONE": 0, "SPRING": 10, "STAFF": 30}
POSTAGE = {"DE": 4, "FR": 6, "IT": 7}
WRAPPINGS = {"plain": 1}
SHELVES = [f"shelf-{number}" for number in range(49)]

_CLERKS = ["ada", "bob"]
_turns = itertools.count()


class ReportError(Exception):
    """A report could not be made."""


def wait_for_database():
    """Take a moment, so that concurrent requests overtake each other."""
    time.sleep(random.uniform(0, 0.004))


def unit_price(total, count):
    return total // count


def next_clerk():
    return _CLERKS[next(_turns) % 3]


def yearly_report(year):
    try:
        number = int(year)
    except ValueError as error:
        raise ReportError(f"cannot make the report for {year}") from error
    return {"year": number, "orders": number % 97}
