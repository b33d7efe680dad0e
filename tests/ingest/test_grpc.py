"""gRPC calls in a study: their operations, statuses, messages and warnings."""

import base64
import gzip
import json
import shutil
import struct
import zlib

import pytest
from builders import restmeter, rows
from google.protobuf.any_pb2 import Any
from google.rpc import error_details_pb2, status_pb2
from grpc_harness import SHOP_PROTO
from grpc_runs import call, framed, m, rest, write_calls
from mitmproxy.http import Headers
from mitmproxy.io import FlowWriter
from mitmproxy.test import tflow

from restmeter import RestmeterError, Study, protos
from restmeter.protos.descriptors import read_descriptors
from restmeter.proxy_addons.grpc_calls import frame

LAMP = m.Item(item_id="7", name="lämp", size=m.LARGE, cents=12, photo=b"\xff", labels={"a": "b"})
LAMP_JSON = {"item_id": "7", "name": "lämp", "size": "LARGE", "cents": "12", "photo": "/w=="}
LAMP_JSON["labels"] = {"a": "b"}
SEVEN = m.ItemId(item_id="7")
OPENAPI = "swagger: '2.0'\nbasePath: /v2\npaths: {/health: {get: {}}, /version: {get: {}}}\n"
REFLECTION = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"


@pytest.fixture(scope="module")
def descriptors(tmp_path_factory):
    path = tmp_path_factory.mktemp("set") / "shop.binpb"
    path.write_bytes(read_descriptors([SHOP_PROTO]).SerializeToString())
    return path


def column(study, name):
    return study.sql(f"select {name} as value from interactions order by seq")["value"].to_list()


def texts(study, side):
    return [json.loads(text) for text in column(study, f"{side}_text")]


def covered(study):
    return {row["operation"]: row["covered"] for row in study.sql("from operations").to_dicts()}


def compressed(data):
    return struct.pack(">BI", 1, len(data)) + data


def test_each_code_has_its_standard_status_with_or_without_descriptors(tmp_path, descriptors):
    run = write_calls(tmp_path / "1", [call("Probe/Once", code=code) for code in range(18)])
    statuses = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401]
    for spec in (descriptors, None):
        with Study(run, spec=spec) as study:
            assert covered(study)["POST /shop.v1.Probe/Once"]
            assert column(study, "grpc_status") == list(range(18))
            assert column(study, "status") == [*statuses, 500]
            causes = column(study, "fault_cause")
            assert [code for code, cause in enumerate(causes) if cause] == [
                2,
                4,
                12,
                13,
                14,
                15,
                17,
            ]


def test_messages_are_json_and_the_logged_bytes_stay(tmp_path, descriptors):
    create = m.CreateItemRequest(item=LAMP)
    calls = [
        call("Shop/GetItem", SEVEN, LAMP),
        call("Shop/ListItems", response=[LAMP, m.Item()]),
        call("Shop/ListItems"),
        call("Shop/Import", [create, create], m.Count(items=2)),
        call("Shop/GetItem", SEVEN, code=5, says="no 100% lämp"),
    ]
    with Study(write_calls(tmp_path / "1", calls), spec=descriptors) as study:
        seven, imported = {"item_id": "7"}, [{"item": LAMP_JSON}] * 2
        assert texts(study, "request") == [seven, {}, {}, imported, seven]
        refusal = {"code": 5, "status": "NOT_FOUND", "message": "no 100% lämp"}
        assert texts(study, "response") == [LAMP_JSON, [LAMP_JSON, {}], [], {"items": 2}, refusal]
        for name in ("request_body", "request_size", "response_body", "response_size"):
            assert column(study, name) == [getattr(row, name) for row in calls]
        assert study.conformance().is_empty()
        assert study.warnings == []


def test_a_failed_stream_shows_its_messages_and_details_and_is_one_fault(tmp_path, descriptors):
    detail = Any()
    detail.Pack(error_details_pb2.RetryInfo())
    details = base64.b64encode(status_pb2.Status(details=[detail]).SerializeToString()).rstrip(b"=")
    trailers = b"grpc-status-details-bin: %s\r\n" % details
    calls = [
        call(
            "Shop/ListItems", response=[LAMP], code=13, says="the disk is gone", trailers=trailers
        ),
        call("Shop/ListItems", response=[m.Item(tags=["x"])] * 9, code=13, says="the disk is gone"),
    ]
    with Study(write_calls(tmp_path / "1", calls), spec=descriptors) as study:
        shown = texts(study, "response")[0]
        assert shown["sent"] == [LAMP_JSON]
        assert shown["details"] == [{"@type": "type.googleapis.com/google.rpc.RetryInfo"}]
        (metrics,) = study.metrics().to_dicts()
        assert (metrics["unique_faults"], metrics["fault_causes"]) == (1, 1)
        assert len(set(column(study, "fault_signature"))) == 1


@pytest.mark.parametrize(
    ("coding", "pack"), [(b"gzip", gzip.compress), (b"deflate", zlib.compress)]
)
def test_a_compressed_message_is_unpacked(tmp_path, descriptors, coding, pack):
    body = framed(LAMP) + compressed(pack(LAMP.SerializeToString()))
    row = call("Shop/ListItems", response=body, trailers=b"grpc-encoding: %s\r\n" % coding)
    with Study(write_calls(tmp_path / "1", [row]), spec=descriptors) as study:
        assert texts(study, "response") == [[LAMP_JSON] * 2]


SNAPPY, GZIP = b"grpc-encoding: snappy\r\n", b"grpc-encoding: gzip\r\n"
BOMB = compressed(gzip.compress(bytes(17 << 20), 1))
LATE = m.Item(created_at={"seconds": 2**60})


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        pytest.param(
            {"response": compressed(b"?"), "trailers": SNAPPY}, "as 'snappy'", id="coding"
        ),
        pytest.param(
            {"response": compressed(b"?"), "trailers": GZIP}, "cannot be unpacked", id="gzip"
        ),
        pytest.param({"response": framed(LAMP)[:-1]}, "breaks off within a message", id="cut"),
        pytest.param({"response": b"\0\0"}, "breaks off within a message", id="cut in its length"),
        pytest.param({"response": framed(LAMP)[:9], "response_size": 99}, "--max-body", id="long"),
        pytest.param({"response": BOMB, "trailers": GZIP}, "over 16 MiB", id="unpacks too large"),
        pytest.param(
            {"response": frame(b"\x0a\x09a")}, "not fit the specification's shop.v1.Item", id="junk"
        ),
        pytest.param(
            {"response": frame(b"\x32\x03\xf8\x01\x01")},
            "such as field 31 of shop.v1.Owner",
            id="new field",
        ),
        pytest.param(
            {"response": frame(b"\x08\x01")}, "has fields that do not fit", id="other type"
        ),
        pytest.param({"response": [LAMP, LAMP]}, "is no stream in the specification", id="stream"),
        pytest.param({"response": LATE}, "that JSON cannot hold", id="impossible time"),
    ],
)
def test_a_message_that_cannot_be_shown_whole_is_warned_of_and_its_row_counts(
    tmp_path, descriptors, answer, warning
):
    row = call("Shop/GetItem", SEVEN, **answer)
    with Study(write_calls(tmp_path / "1", [row]), spec=descriptors) as study:
        assert study.metrics()["operations_covered"].to_list() == [1]
        (said,) = study.warnings
        assert "in 1 call, the gRPC response" in said
        assert warning in said
        assert warning in column(study, "error")[0]
        assert column(study, "response_body") == [row.response_body]
        assert texts(study, "request") == [{"item_id": "7"}]


def test_without_descriptors_the_methods_that_exist_are_the_operations(tmp_path):
    methods = ["/a.v1.B/Get", "/a.v1.B/Get2", "/a.v2.B/Get", "/NoPackage/do_it", "/a.B/F00d1e5"]
    calls = [call(path) for path in methods] + [call("/a.v1.B/Put", code=7), rest("GET", "/pets/1")]
    calls += [call("/a.v1.B/Nope", code=12), call(REFLECTION), call(REFLECTION, code=12)]
    with Study(write_calls(tmp_path / "1", calls)) as study:
        assert covered(study) == {f"POST {path}": True for path in methods} | {
            "POST /a.v1.B/Put": False,
            "GET /pets/{pet_id}": True,
        }
        assert column(study, "status")[-3:] == [501, 200, 404]


def test_an_api_has_both_kinds_of_operation(tmp_path, descriptors, write):
    run = write_calls(
        tmp_path / "1", [call("Shop/GetItem", SEVEN, LAMP), rest("GET", "/v2/health")]
    )
    with Study(run, spec=[write(OPENAPI), descriptors]) as study:
        assert len(found := covered(study)) == 2 + 11
        assert {name for name in found if found[name]} == {
            "GET /health",
            "POST /shop.v1.Shop/GetItem",
        }
        assert (texts(study, "response")[0], study.warnings) == (LAMP_JSON, [])
    for spec, warning in [
        (descriptors, "1 REST request succeeded, but the specification has only gRPC methods"),
        (
            write(OPENAPI),
            "lacks the method of 1 gRPC call that succeeded, such as /shop",
        ),
    ]:
        with Study(run, spec=spec) as study:
            study.metrics()
            assert [warning in said for said in study.warnings] == [True]


@pytest.mark.parametrize("read", [Study.metrics, lambda study: study.sql("from interactions")])
def test_a_call_outside_the_descriptors_is_no_rest_request(tmp_path, descriptors, read):
    calls = [*[call("/other.v1.Depot/GetBox")] * 2, call("Shop/GetItem", SEVEN, LAMP)]
    calls += [call(REFLECTION)] * 4
    with Study(write_calls(tmp_path / "1", calls), spec=descriptors) as study:
        read(study)
        lacking, unmatched = study.warnings
        assert "lacks the method of 2 gRPC calls that succeeded, such as /other.v1.Depot" in lacking
        assert unmatched.startswith("2 of the 3 requests")


@pytest.mark.parametrize("cut", [(), ("--max-requests", "5")])
@pytest.mark.parametrize(("path", "is_warned_of"), [(REFLECTION, False), ("/a.v1.B/GetC", True)])
def test_asking_for_reflection_is_listed_as_unmatched_but_not_warned_of(
    tmp_path, descriptors, path, is_warned_of, cut
):
    """grpcurl asks before each call of its own."""
    run = write_calls(tmp_path / "1", [*[call(path)] * 4, call("Shop/GetItem", SEVEN, LAMP)])
    given = run, "--spec", descriptors, *cut
    assert [row["requests"] for row in rows("operations", *given, "--unmatched")] == [4]
    report = restmeter("report", *given, "-o", tmp_path / "report.html")
    generated = restmeter("generate", *given[:3], "-o", tmp_path / "suite.yaml")
    warnings = [
        "match no operation" in report.stderr,
        "got a 2XX but fit no operation" in (tmp_path / "report.html").read_text(),
        "match no operation" in restmeter("check", *given[:3]).stdout,
        "succeeded but match no operation" in generated.stderr,
        bool(rows("sql", *given, "from undocumented_items")),
    ]
    assert warnings == [is_warned_of] * 5


def test_a_study_is_labelled_again_from_its_frames(tmp_path, descriptors, write):
    calls = [call("Shop/GetItem", SEVEN, LAMP), call("Shop/GetItem", SEVEN, code=2, says="boom")]
    run, db = write_calls(tmp_path / "1", calls), tmp_path / "s.duckdb"
    stale = write(SHOP_PROTO.read_text().replace("string name = 2;", ""), "stale.proto")
    with Study.ingest(run, db=db, spec=stale) as study:
        assert "name" not in texts(study, "response")[0]
        assert "grpc" in study.check()["check"]
    shutil.rmtree(run)
    with Study(db, spec=descriptors) as study:
        assert texts(study, "response")[0] == LAMP_JSON
    with Study.ingest(db=db, spec=descriptors) as study:
        assert texts(study, "response")[0] == LAMP_JSON
        assert column(study, "response_body") == [row.response_body for row in calls]
        assert "grpc" not in study.check()["check"]


def test_a_study_without_bodies_keeps_no_frames_but_those_of_faults(tmp_path, descriptors):
    calls = [call("Shop/GetItem", SEVEN, LAMP), call("Shop/GetItem", SEVEN, code=2)]
    run = write_calls(tmp_path / "1", calls)
    with Study.ingest(run, db=tmp_path / "s.duckdb", spec=descriptors, bodies=False) as study:
        assert column(study, "request_body") == [None, framed(SEVEN)]
        assert column(study, "response_size") == [len(framed(LAMP)), 0]
        assert column(study, "grpc_status") == [0, 2]


def test_reflected_descriptors_serve_by_themselves_and_beside_openapi(tmp_path, descriptors, write):
    run, db = (
        write_calls(tmp_path / "1", [call("Shop/GetItem", SEVEN, LAMP)]),
        tmp_path / "s.duckdb",
    )
    shutil.copy(descriptors, run / "descriptors.binpb")
    with Study.ingest(run, db=db) as study:
        assert (len(covered(study)), texts(study, "response")) == (11, [LAMP_JSON])
    for source in (run, db):
        with Study(source, spec=write(OPENAPI)) as study:
            assert (len(covered(study)), texts(study, "response")) == (13, [LAMP_JSON])
    with pytest.raises(RestmeterError, match="restmeter record --spec reflection"):
        Study(run, spec="reflection")


def test_without_the_libraries_the_extra_is_named_and_counts_work(
    tmp_path, descriptors, monkeypatch
):
    run = write_calls(tmp_path / "1", [call("Shop/GetItem"), call("Shop/GetItem", code=13)])
    shutil.copy(descriptors, run / "descriptors.binpb")
    monkeypatch.setattr(protos, "has_libraries", lambda: False)
    with Study(run) as study:
        assert study.metrics()["fault_causes"].to_list() == [1]
        assert covered(study) == {"POST /shop.v1.Shop/GetItem": True}
        assert "pip install '.[grpc]'" in study.warnings[0]
    with pytest.raises(RestmeterError, match=r"pip install '\.\[grpc\]'"):
        Study(run, spec=SHOP_PROTO).metrics()


def test_an_exported_archive_gives_the_same_calls(tmp_path, descriptors):
    calls = [call("Shop/GetItem", SEVEN, LAMP), call("Shop/GetItem", SEVEN, code=2, says="boom")]
    columns = "{'a': status, 'b': grpc_status, 'c': request_body, 'd': response_text}"
    with Study(write_calls(tmp_path / "1", calls), spec=descriptors) as study:
        study.export(to="har", out=tmp_path / "t.har")
        expected = column(study, columns)
    archive = json.loads((tmp_path / "t.har").read_text())
    archive["log"]["entries"][1]["response"]["status"] = 200  # as on the wire
    (tmp_path / "t.har").write_text(json.dumps(archive))
    with Study(tmp_path / "t.har", spec=descriptors) as study:
        assert column(study, columns) == expected


@pytest.mark.parametrize(
    ("says", "causes"),
    [
        ("", 2),
        ("Application error processing RPC", 2),
        ("Exception was thrown by handler.", 2),
        ("Exception calling application: ", 2),
        ("Exception calling application: division by zero", 1),
    ],
)
def test_a_librarys_stock_message_does_not_unite_the_faults_of_two_methods(tmp_path, says, causes):
    calls = [call(method, code=2, says=says) for method in ("Shop/GetItem", "Shop/Quote")]
    with Study(write_calls(tmp_path / "1", calls)) as study:
        assert study.metrics()["fault_causes"].to_list() == [causes]


def test_a_drafted_openapi_document_has_no_methods(tmp_path):
    with Study(write_calls(tmp_path / "1", [call("Shop/GetItem"), rest("GET", "/pets")])) as study:
        study.export(to="openapi", out=tmp_path / "draft.json")
    assert list(json.loads((tmp_path / "draft.json").read_text())["paths"]) == ["/pets"]


def test_a_flow_file_gives_a_call_the_status_of_its_trailers(tmp_path, descriptors):
    flow = tflow.tflow(resp=True)
    flow.request.method, flow.request.path = "POST", "/shop.v1.Shop/GetItem"
    flow.request.content, flow.response.content = framed(SEVEN), b""
    for message in (flow.request, flow.response):
        message.headers["content-type"] = "application/grpc+proto"
    flow.request.headers["te"] = "trailers"
    flow.response.trailers = Headers([(b"grpc-status", b"13"), (b"grpc-message", b"no%20disk")])
    with (tmp_path / "a.mitm").open("wb") as file:
        FlowWriter(file).add(flow)
        flow.response.trailers, flow.response.content = None, framed(LAMP)
        FlowWriter(file).add(flow)
    with Study(tmp_path / "a.mitm", spec=descriptors) as study:
        assert study.faults(by="cause")["description"].to_list() == ["no disk"]
        assert texts(study, "request") == [{"item_id": "7"}] * 2
        assert (column(study, "status"), column(study, "outcome")[1]) == ([500, None], "unfinished")


def test_a_run_without_descriptors_is_labelled_like_one_of_its_api_with_them(tmp_path, descriptors):
    runs = [write_calls(tmp_path / name, [call("Shop/GetItem", SEVEN, LAMP)]) for name in "12"]
    shutil.copy(descriptors, runs[0] / "descriptors.binpb")
    with Study(*runs) as study:
        assert texts(study, "response") == [LAMP_JSON] * 2
