"""How a mistake in a table is explained."""

from typing import Annotated

import pytest

from restmeter.config.validation import (
    ONE_OR_MANY,
    UNSET,
    Amount,
    Duration,
    Model,
    Regex,
    Text,
    Wants,
    validate,
)
from restmeter.errors import RestmeterError


class Pet(Model):
    name: Text
    weight: Amount | None = None


class Shop(Model):
    opens: Duration = UNSET
    signs: Annotated[list[Regex], ONE_OR_MANY] = UNSET
    pets: Annotated[list[Pet], Wants("a list of pets", item="pet")] = UNSET
    owner: Annotated[Pet, Wants(example='{ name = "Al" }')] = UNSET
    keys: Annotated[dict[str, Text], Wants(secret=True)] = UNSET


class Town(Model):
    shops: dict[str, Shop]


@pytest.mark.parametrize(
    ("shop", "message"),
    [
        (3, "[shops]: a is 3, but must be a table of settings."),
        ({"open": "1h"}, "[shops.a]: unknown setting 'open'. Did you mean opens?"),
        ({"z": 1}, "[shops.a]: unknown setting 'z'. Known: keys, opens, owner, pets, signs."),
        ({"opens": 9}, "[shops.a]: opens is 9, but must be a duration above zero with a unit"),
        ({"signs": "("}, "[shops.a]: signs is '(', which is no regular expression"),
        ({"signs": ["a", "("]}, "[shops.a]: an item of signs is '(', which is no regular"),
        ({"pets": "Rex"}, "[shops.a]: pets is 'Rex', but must be a list of pets."),
        ({"pets": [{}]}, "[shops.a] pet 1: it has no name. Add it, as some text in quotes."),
        (
            {"pets": [{"nmae": "Rex"}]},
            "[shops.a] pet 1: unknown setting 'nmae'. Did you mean name?",
        ),
        (
            {"pets": [{"name": "Tom"}, {"name": "Rex", "weight": True}]},
            "[shops.a] pet 2 ('Rex'): weight is True, but must be a number above 0",
        ),
        (
            {"owner": {"name": 1}},
            "[shops.a.owner]: name is 1, but must be some text in quotes. "
            'For example: { name = "Al" }',
        ),
        ({"keys": {"door": 1234}}, "[shops.a.keys]: door must be some text in quotes."),
        ([{"keys": {"door": "1234"}}], "[shops]: a is a list with a table in it, but must be"),
    ],
)
def test_a_message_says_where_what_was_found_and_what_is_wanted(shop, message):
    with pytest.raises(RestmeterError) as error:
        validate(Town, {"shops": {"a": shop}}, "town.toml")
    assert str(error.value).startswith(f"town.toml: {message}")


def test_a_table_checked_alone_is_named_by_its_place():
    with pytest.raises(RestmeterError, match=r"^town\.toml: \[shops\.a\]: opens is 9"):
        validate(Shop, {"opens": 9}, "town.toml", at=["shops", "a"])


def test_only_given_keys_come_back_and_ignored_ones_are_not_read():
    shop = validate(Shop, {"opens": "1m", "pets": 3}, "town.toml", ignore=["pets"])
    assert shop.given() == {"opens": 60}
