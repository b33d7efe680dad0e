"""Suites for a gRPC API whose things go by Google-style names, which the server gives."""

import pytest
from grpc_suites import cases_of, methods, suite_maker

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
  rpc Polish(InParent) returns (Nothing);
}
message Nothing {}
message Named { string name = 1; }
message InParent { string parent = 1; }
message Tag { string tag_id = 1; }
message Thing { string name = 1; string id = 2; string display_name = 3; repeated Tag tags = 4; }
message NewRack { string parent = 1; Thing rack = 2; }
message Note { string book_name = 1; int64 page = 2; }
message Job { string name = 1; bool done = 2; }
"""
FIRST, SECOND = Binding(1, "/body/name"), Binding(2, "/body/name")
TAGS = {"tags": [{"tag_id": "old"}]}


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    (proto := tmp_path_factory.mktemp("works") / "works.proto").write_text(PROTO)
    make = suite_maker(proto, tmp_path_factory)
    return lambda *calls_and_methods: make(*calls_and_methods)[0]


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
