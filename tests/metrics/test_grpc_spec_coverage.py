"""Specification coverage of gRPC methods: fields and enum values."""

from grpc_harness import SHOP_PROTO
from grpc_runs import call, framed, m, write_calls

from restmeter import Study

TREE = """syntax = "proto3"; package t;
service S { rpc Do(Node) returns (Node); }
enum Kind { NONE = 0; LEAF = 1; ROOT = 2; }
message Node { repeated Kind kinds = 1; map<string, Part> parts = 2; Node next = 3;
  optional Kind own = 4; }
message Part { Kind kind = 1; }"""


def items(study, method):
    rows = study.spec_coverage(items=True).to_dicts()
    own = (r for r in rows if (r["operation"] or "").endswith(method))
    return {r["item"]: r["tested"] for r in own if r["criterion"] != "operations"}


def test_a_field_is_used_when_set_and_a_value_also_when_left_out_as_zero(tmp_path):
    calls = [
        call("Shop/Quote", m.QuoteRequest(item_id="7", box=m.LARGE), m.QuoteReply()),
        call("Shop/Quote", m.QuoteRequest(box=7), code=3),
        call("Shop/ListItems", response=[m.Item(), m.Item(size=m.SMALL, owner=m.Owner())]),
        call("Shop/Import", [m.CreateItemRequest(), m.CreateItemRequest(item={"tags": ["a"]})]),
    ]
    with Study(write_calls(tmp_path / "1", calls), spec=SHOP_PROTO) as study:
        assert items(study, "/Quote") == {
            "2XX": True,
            "200": True,
            "default": True,
            "field item_id": True,
            "field box": True,
            "field express": False,
            "field box=SIZE_UNSPECIFIED": False,
            "field box=SMALL": False,
            "field box=LARGE": True,
            "field express=true": False,
            "field express=false": True,
            "200 cents": False,
        }
        tested = {
            method: {
                item
                for item, is_tested in items(study, method).items()
                if is_tested and " " in item
            }
            for method in ("/ListItems", "/Import", "/GetItem")
        }
        assert tested == {
            "/ListItems": {"field size=SIZE_UNSPECIFIED", "field newest_first=false", "200 size"}
            | {"200 size=SIZE_UNSPECIFIED", "200 size=SMALL", "200 owner"},
            "/Import": {"field item", "field item.tags", "field item.size=SIZE_UNSPECIFIED"},
            "/GetItem": set(),
        }
        assert study.spec_coverage(undocumented=True)["item"].to_list() == ["field box=7"]


def test_lists_maps_and_optional_fields_and_a_message_that_holds_itself(tmp_path, write):
    node = b"\x0a\x01\x01" + b"\x12\x07\x0a\x01k\x12\x02\x08\x02" + b"\x1a\x02\x20\x01"
    run = write_calls(tmp_path / "1", [call("/t.S/Do", b"\0\0\0\0%c%s" % (len(node), node))])
    with Study(run, spec=write(TREE, "t.proto")) as study:
        sent = {item: tested for item, tested in items(study, "/Do").items() if "field" in item}
        assert len(sent) == 5 + 3 * 3
        assert {item.removeprefix("field ") for item in sent if sent[item]} == {
            *("kinds", "kinds=LEAF", "parts", "parts.kind", "parts.kind=ROOT", "next")
        }


def test_what_a_cut_or_undecoded_message_may_hold_is_unknown(tmp_path):
    cut = framed([m.Item(name="a"), m.Item(cents=1)])[:-1]
    calls = [
        call("Shop/ListItems", response=cut, response_size=99),
        call("Shop/GetItem", b"\0\0", code=3),
    ]
    with Study(write_calls(tmp_path / "1", calls), spec=SHOP_PROTO) as study:
        listed = items(study, "/ListItems")
        assert [listed[item] for item in ("200 name", "200 cents", "field size")] == [
            True,
            None,
            False,
        ]
        assert items(study, "/GetItem")["field item_id"] is None
