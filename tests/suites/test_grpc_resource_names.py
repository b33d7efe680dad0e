"""Suites for a gRPC API whose things go by Google-style names, which the server gives."""

import pytest
from grpc_suites import cases_of, generator_for, methods

from restmeter.suites.model import Binding, Text, Unique

PROTO = """
syntax = "proto3";
service Works {
  rpc CreateRack(NewRack) returns (Thing);
  rpc StockBooks(InParent) returns (Nothing);
  rpc CreateBook(InParent) returns (Thing);
  rpc AddBookNote(Note) returns (Thing);
  rpc LendBook(Named) returns (Thing);
  rpc GetBook(Named) returns (Thing);
  rpc CreateKeyRing(InParent) returns (Thing);
  rpc CreateVault(InParent) returns (Job);
  rpc SetRoom(Named) returns (Thing);
  rpc DeleteBook(Named) returns (Nothing);
  rpc CreatePass(Pass) returns (Thing);
  rpc Polish(InParent) returns (Nothing);
  rpc CreateLamp(Nothing) returns (Lamp);
  rpc DeleteLamp(Named) returns (Nothing);
}
message Nothing {}
message Named { string name = 1; }
message InParent { string parent = 1; }
message Tag { string tag_id = 1; }
message Thing { string name = 1; string id = 2; string display_name = 3; repeated Tag tags = 4; }
message Pass { string user = 1; }
message NewRack { string parent = 1; Thing rack = 2; }
message Note { string book_name = 1; int64 page = 2; }
message Lamp { string name = 1; string room = 2; }
message Job { string name = 1; bool done = 2; }
"""
FIRST, SECOND = Binding(1, "/body/name"), Binding(2, "/body/name")
TAGS = {"tags": [{"tag_id": "old"}]}


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    return generator_for(PROTO, tmp_path_factory)


def new_rack(label):
    rack = {"display_name": label} | TAGS
    return (
        "CreateRack",
        {"parent": "rooms/a", "rack": rack},
        rack | {"name": f"rooms/a/racks/{label}"},
    )


def book(label, number):
    return {"name": f"rooms/a/racks/{label}/books/{number}", "id": str(number)} | TAGS


def new_book(label, number):
    return "CreateBook", {"parent": f"rooms/a/racks/{label}"}, book(label, number)


def note(label, number):
    return "AddBookNote", {"book_name": book(label, number)["name"], "page": 1}, book(label, number)


def test_a_parent_is_the_one_that_the_test_made_under_a_name_of_its_own(generate):
    suite = generate([new_rack("red"), new_rack("red"), new_book("red", 1)], "CreateBook")
    rack, made = cases_of(suite, "CreateBook")[0].steps
    assert rack.bind == {"/body/rack/display_name": Text(("red", Unique()))}
    assert made.bind == {"/body/parent": FIRST}


@pytest.mark.parametrize("label", ["attic", "anon_3dda16be7d2e79b8"])
def test_a_thing_that_was_there_before_is_made_by_what_its_name_says(generate, label):
    suite = generate([new_rack("red"), new_book("red", 4), note(label, 1)], "AddBookNote")
    case = cases_of(suite, "AddBookNote")[0]
    assert methods(case) == ["CreateRack", "CreateBook", "AddBookNote"]
    assert case.steps[2].bind == {"/body/book_name": SECOND}


def test_a_thing_that_no_answer_named_is_looked_for_in_its_parent_after_the_writes_to_that(
    generate,
):
    calls = []
    for label in ("red", "blue", "green"):
        calls += [new_rack(label), ("StockBooks", {"parent": f"rooms/a/racks/{label}"})]
        for number in range(1, 12):  # too many for one test
            name = {"name": book(label, number)["name"]}
            calls += [note(label, number), ("LendBook", name, book(label, number))]
            calls += [("GetBook", name, book(label, number))]
    cases = cases_of(generate(calls), "GetBook")
    assert len(cases) > 1
    for case in cases:
        assert methods(case)[:2] == ["CreateRack", "StockBooks"]
        assert methods(case).count("CreateRack") == 1
        assert case.steps[-1].bind["/body/name"].parts[0] == FIRST


@pytest.mark.parametrize(
    ("parent", "made"),
    [("keyRings/a", ["CreateKeyRing"]), ("vaults/a", []), ("keyRings/a/b", []), ("keyRings", [])],
)
def test_only_a_whole_name_that_a_method_answers_with_is_made(generate, parent, made):
    case = cases_of(generate([("Polish", {"parent": parent})], "Polish"), "Polish")[0]
    assert methods(case) == [*made, "Polish"]


def test_a_parent_that_an_answer_only_mentions_is_not_taken_for_new(generate):
    calls = [("CreateLamp", {}, {"name": "rooms/a/lamps/new", "room": "rooms/a"})]
    calls += [("Polish", {"parent": "rooms/a"}), ("DeleteLamp", {"name": "rooms/a/lamps/old"})]
    suite = generate(calls, "DeleteLamp", "Polish")
    assert methods(cases_of(suite, "Polish")[0]) == ["Polish"]
    case = cases_of(suite, "DeleteLamp")[0]
    assert (methods(case)[0], case.steps[-1].bind) == ("CreateLamp", {"/body/name": FIRST})


def test_a_thing_is_made_if_no_action_on_its_new_parent_could_have_made_it(generate):
    calls = [new_rack("red"), new_book("red", 4), ("DeleteBook", {"name": book("red", 9)["name"]})]
    case = cases_of(generate(calls, "DeleteBook"), "DeleteBook")[0]
    assert methods(case)[-2] == "CreateBook"
    assert case.steps[-1].bind == {"/body/name": Binding(len(case.steps) - 1, "/body/name")}


@pytest.mark.parametrize(
    ("other", "parent"),
    [
        (("SetRoom", {"name": "rooms/a"}, {"name": "rooms/a"}), "rooms/b"),
        (("CreateLamp", {}, {"name": "Sunset"}), "lamps/logo.png"),
    ],
)
def test_only_a_create_that_gives_such_names_is_called_for_one(generate, other, parent):
    case = cases_of(generate([other, ("Polish", {"parent": parent})], "Polish"), "Polish")[0]
    assert methods(case) == ["Polish"]


def test_a_reference_in_which_a_new_name_ends_is_sent_as_recorded(generate):
    suite = generate([("CreatePass", {"user": "ann"}, {"name": "passes/ann"})], "CreatePass")
    assert suite.cases[0].steps[0].bind == {}
