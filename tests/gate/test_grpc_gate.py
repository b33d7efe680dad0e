"""The gate on gRPC calls, whose answers leave out each field that is zero."""

import pytest
from builders import restmeter
from grpc_harness import SHOP_PROTO
from grpc_runs import call, m, write_calls

from restmeter.proxy_addons.grpc_calls import frame
from restmeter.proxy_addons.wire_fields import write_field

FULL = {"name": "lamp", "cents": 5, "size": m.LARGE, "tags": ["a"], "labels": {"room": "hall"}}
FULL["owner"] = m.Owner(email="a@example.org")


def reads(times=3, without=(), **more):
    fields = {name: value for name, value in FULL.items() if name not in without}
    items = [m.Item(item_id=f"item-{number}", **fields) for number in range(times)]
    return [call("Shop/GetItem", m.ItemId(item_id=i.item_id), i, **more) for i in items]


LISTED = call("Shop/ListItems", response=[m.Item(item_id="1", **FULL)])
COUNTED = call("Shop/Import", response=m.Count(items=2))
REFUSED = call("Shop/WhoAmI", code=16)
OTHERS = [LISTED, COUNTED, REFUSED]


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    run, path = write_calls(folder / "run", [*reads(), *OTHERS]), folder / "baseline.json"
    assert restmeter("gate", run, "--spec", SHOP_PROTO, "--save-baseline", path).exit_code == 0
    return path


def failures(folder, baseline, calls, spec=SHOP_PROTO):
    run = write_calls(folder / "run", calls)
    result = restmeter("gate", run, "--spec", spec, "--baseline", baseline)
    found = [line for line in result.stdout.splitlines() if line.lower().startswith("fail")]
    assert result.exit_code == bool(found), result.output
    return found


@pytest.mark.parametrize(
    "calls",
    [
        pytest.param(
            [
                *reads(without=("tags", "labels"), trailers=b"x-took: 3\r\n"),
                *(call("Shop/ListItems"), call("Shop/Import", response=m.Count()), REFUSED),
            ],
            id="empty lists, maps and streams, a zero, and trailers",
        ),
        pytest.param([*reads(4, ("name", "cents", "size")), *OTHERS], id="zeros in other tests"),
    ],
)
def test_what_protobuf_leaves_out_is_no_alarm(tmp_path, baseline, calls):
    assert failures(tmp_path, baseline, calls) == []


def test_what_got_worse_is_an_alarm(tmp_path, baseline):
    calls = [
        *reads(without=("owner", "cents")),
        call("Shop/ListItems", code=13, says="the shelf fell"),
        *(COUNTED, call("Shop/WhoAmI", response=m.Session(username="ada"))),
    ]
    found = failures(tmp_path, baseline, calls)
    wanted = ("Lost: POST /shop.v1.Shop/ListItems", "cents is missing", "owner is missing")
    for text in (*wanted, "WhoAmI now succeeds without credentials", "new fault"):
        assert sum(text in line for line in found) == 1, found
    assert len(found) == 5


def test_a_field_that_the_proto_lost_or_retyped_is_an_alarm(tmp_path, baseline):
    text = SHOP_PROTO.read_text().replace("repeated string tags = 5;", "")
    (proto := tmp_path / "shop.proto").write_text(text.replace("int32 items", "int64 items"))
    found = "\n".join(failures(tmp_path, baseline, [*reads(without=["tags"]), *OTHERS], proto))
    assert "GetItem answers 200, but tags is no longer in the specification" in found
    assert "items is now string, and was number" in found


def test_an_answer_that_is_empty_at_times_keeps_the_fields_of_the_others(tmp_path):
    (proto := tmp_path / "queue.proto").write_text(
        'syntax = "proto3"; package q; message Job { string id = 1; string text = 2; }'
        "message Page { repeated Job jobs = 1; } service Q { rpc Pull(Job) returns (Page); }"
    )

    def pulls(job):
        page = frame(write_field(1, job))
        return [call("/q.Q/Pull", response=answer) for answer in [page, frame(b"")] * 3]

    whole = write_field(1, b"a") + write_field(2, b"wash up")
    run, baseline = write_calls(tmp_path / "run", pulls(whole)), tmp_path / "baseline.json"
    restmeter("gate", run, "--spec", proto, "--save-baseline", baseline)
    empty = [call("/q.Q/Pull", response=frame(b""))] * 6
    assert failures(tmp_path / "same", baseline, pulls(whole), proto) == []
    assert failures(tmp_path / "empty", baseline, empty, proto) == []
    (lost,) = failures(tmp_path / "lost", baseline, pulls(write_field(1, b"a")), proto)
    assert "jobs[].text is missing" in lost


def test_the_keys_of_a_map_that_vary_stay_out_of_the_baseline(tmp_path):
    items = [m.Item(item_id="1", labels={tenant: "x"}) for tenant in ("acme", "globex") * 3]
    run = write_calls(tmp_path / "run", [call("Shop/GetItem", response=item) for item in items])
    (proto := tmp_path / "shop.proto").write_text(SHOP_PROTO.read_text().replace("labels", "used"))
    restmeter("gate", run, "--spec", proto, "--save-baseline", tmp_path / "baseline.json")
    saved = (tmp_path / "baseline.json").read_text()
    assert ("$.used" in saved, "acme" in saved) == (True, False)


@pytest.mark.parametrize(("body", "now"), [(b"", "empty"), (frame(b"\xff\xff"), "undecodable")])
def test_an_ok_without_a_message_of_its_type_is_an_alarm(tmp_path, baseline, body, now):
    calls = [*reads(), LISTED, call("Shop/Import", response=body), REFUSED]
    (found,) = failures(tmp_path, baseline, calls)
    assert f"Import answers 200, but the body is now {now}, and was object" in found


def test_only_a_stream_may_stay_silent_until_its_client_leaves(tmp_path, baseline):
    left = {"code": None, "status": None, "outcome": "timeout"}
    silent, dropped = (
        call("Shop/ListItems", **left),
        call("Shop/ListItems", code=None, status=None, outcome="dropped"),
    )
    assert failures(tmp_path / "1", baseline, [*reads(), silent, COUNTED, REFUSED]) == []
    (lost,) = failures(tmp_path / "2", baseline, [*reads(), dropped, COUNTED, REFUSED])
    assert "Lost: POST /shop.v1.Shop/ListItems" in lost
    (lost,) = failures(tmp_path / "3", baseline, [call("Shop/GetItem", **left), *OTHERS])
    assert "Lost: POST /shop.v1.Shop/GetItem" in lost
