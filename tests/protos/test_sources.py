"""What --spec takes for gRPC, and what it says of files that it cannot use."""

import gzip

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_harness import SHOP_PROTO

from restmeter import RestmeterError
from restmeter.openapi import load_specification
from restmeter.openapi.loading import load_reflection
from restmeter.protos.descriptors import read_descriptors

HEAD = 'syntax = "proto3"; package a.v1; '
TYPES = HEAD + "message M {} service Inner { rpc Hidden(M) returns (M); }"
API = HEAD + 'import "a/v1/types.proto"; service S { rpc Do(M) returns (stream M); }'


def methods(*paths):
    return [operation.path for operation in load_specification(paths).operations]


def test_a_file_finds_its_imports_above_it_and_only_its_own_services_count(write):
    types, api = write(TYPES, "protos/a/v1/types.proto"), write(API, "protos/a/v1/api.proto")
    spec = load_specification(api)
    assert (spec.title, [(o.name, o.rpc, o.tags) for o in spec.operations]) == (
        "a.v1",
        [("POST /a.v1.S/Do", "server-streaming", ("a.v1.S",))],
    )
    assert methods(api, types) == methods(api.parents[2]) == ["/a.v1.Inner/Hidden", "/a.v1.S/Do"]


def test_a_missing_import_is_named_and_a_further_folder_supplies_it(write, tmp_path):
    api = write(API, "own/api.proto")
    write(TYPES, "vendor/deep/a/v1/types.proto")
    with pytest.raises(
        RestmeterError, match=r"api.proto needs .*: a/v1/types.proto. .* --spec FOLDER"
    ):
        methods(api)
    assert methods(api, tmp_path / "vendor") == methods(tmp_path) == ["/a.v1.S/Do"]


def test_an_import_that_left_its_folders_is_known_by_its_package(write):
    api = write(API, "flat/api.proto")
    write(TYPES.replace("a.v1", "b.v1"), "flat/types.proto")
    with pytest.raises(RestmeterError, match=r"needs .*: a/v1/types.proto"):
        methods(api)
    write(TYPES, "flat/types.proto")
    assert methods(api) == ["/a.v1.S/Do"]
    assert methods(api.parent) == ["/a.v1.Inner/Hidden", "/a.v1.S/Do"]


@pytest.mark.parametrize(
    ("package", "counts"),
    [("google.longrunning", False), ("google.iam.v1", False), ("google.pubsub.v1", True)],
)
def test_a_set_loses_only_the_mix_ins_that_it_imports_and_a_reflected_one_none(
    write, package, counts
):
    """Google's own APIs lie under google/ too, and import each other's files."""
    write(TYPES.replace("a.v1", package), "google/a/types.proto")
    api = write(f"{API} message M {{}}".replace("a/v1/", "google/a/"), "google/a/api.proto")
    path = api.with_suffix(".binpb")
    path.write_bytes(read_descriptors([api.parent]).SerializeToString())
    both = ["/a.v1.S/Do", f"/{package}.Inner/Hidden"]
    assert sorted(methods(path)) == both[: 1 + counts]
    assert sorted(operation.path for operation in load_reflection(path).operations) == both


def test_googles_common_files_need_not_be_there_and_comments_import_nothing(write):
    text = """import "google/api/annotations.proto"; import "google/type/money.proto";
    import "google/longrunning/operations.proto"; message M { google.longrunning.Operation o = 1; }
    /* import "gone.proto"; */ // import "gone.proto";
    service S { rpc Do(google.type.Money) returns (google.type.Money) {
      option (google.api.http) = { post: "/v1/{currency_code=a/*}" }; } }"""
    assert methods(write(HEAD + text, "-my api.proto")) == ["/a.v1.S/Do"]


def test_a_missing_import_that_only_defines_options_is_done_without(write):
    text = """import "gogoproto/gogo.proto"; option (gogo.all) = true;
    option (doc.api) = { info: { title: "a; b]"; tags: ["}"] }; };
    message M { string id = 1 [deprecated = true, (rules).string = {in: ["]"]}];
      repeated int32 options = 2 [packed = false]; }
    service S { rpc Do(M) returns (M) { option deprecated = true; option(doc.op).id = "x"; } }"""
    spec = load_specification(write(HEAD + text, "api.proto"))
    assert [(each.path, each.deprecated) for each in spec.operations] == [("/a.v1.S/Do", True)]
    assert '"id":{"type":"string"},"options":{"type":"array"' in spec.document


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_the_same_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "shop.proto"
    path.write_text(SHOP_PROTO.read_text(), encoding, newline="\r\n")
    assert load_specification(path).digest == load_specification(SHOP_PROTO).digest


def test_a_descriptor_set_is_its_files_under_any_name_and_without_googles(tmp_path):
    whole, path = read_descriptors([SHOP_PROTO]), tmp_path / "api"
    for data in (
        whole.SerializeToString(),
        gzip.compress(whole.SerializeToString()),
        FileDescriptorSet(file=whole.file[-1:]).SerializeToString(),
    ):
        path.write_bytes(data)
        assert methods(path) == methods(SHOP_PROTO)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.proto",
            HEAD + "\nmessage M { int32 = 1; }",
            r"protoc refuses .*a\.proto:2:\d+: Expected",
        ),
        ("a.proto", HEAD + "message M {}", "declares no method"),
        ("a.proto", "", "declares no method"),
        ("a.proto", HEAD + 'import "../b.proto"; message M { B b = 1; }', "are not allowed"),
        ("a.binpb", "{}", "is not a descriptor set"),
        ("a.binpb", "", "is not a descriptor set"),
        ("a.binpb", "\n\x12\n\x07a.proto\x1a\x07b.proto", "imports b.proto, but lacks it"),
        ("folder/a.txt", "", "no .proto file in it has a service"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(write, tmp_path, name, text, message):
    write(text, name)
    with pytest.raises(RestmeterError, match=message):
        methods(tmp_path / name.partition("/")[0])


def test_of_two_openapi_files_the_last_counts(write, caplog):
    first, last = (write(f"paths: {{/{name}: {{get: {{}}}}}}", f"{name}.yaml") for name in "ab")
    assert methods(first, last) == ["/b"]
    assert "an API has one OpenAPI file" in caplog.text
