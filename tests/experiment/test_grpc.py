"""Experiments on an API that speaks only gRPC."""

import json
from pathlib import Path

import containers
import needs
import pytest
from attempts import attempt_of, tool
from builders import rows
from grpc_harness import ETCD_PROTO, SERVER, SHOP_PROTO

import restmeter
from restmeter.errors import RestmeterError
from restmeter.experiment import specifications
from restmeter.experiment.loading import load
from restmeter.experiment.variables import run_variables

TOOL = """
import grpc, os
assert b"ListItemsRequest" in open(os.environ["SPEC"], "rb").read()
address = "{HOST}:{PORT}".format(**os.environ)
channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
channel.unary_unary("/shop.v1.Probe/Once")(b"")
"""
CALLER = f"command = {json.dumps(['${PYTHON}', '-c', TOOL])}"


def experiment_with(folder, spec, start='image = "shop:1"', caller=CALLER):
    text = f'budget = "2m"\n[apis.shop]\n{start}\nspec = {json.dumps(spec)}\n'
    text += f"[tools.caller]\n{caller}\n"
    (folder / "experiment.toml").write_text(text)
    return folder / "experiment.toml"


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["reflection", str(SHOP_PROTO)], ids=["reflection", "proto"])
def test_the_tool_and_the_study_get_the_methods(tmp_path, spec):
    start = f"command = {json.dumps(['${PYTHON}', str(SERVER), '${API_PORT}'])}"
    outcome = restmeter.run(experiment_with(tmp_path, spec, start))
    assert not outcome.failures
    (run,) = rows("metrics", outcome.study)
    assert (run["requests"], run["operations_covered"], run["operations_total"]) == (1, 1, 11)


@pytest.mark.slow
def test_grpcurl_calls_etcd_from_container_to_container(tmp_path):
    files = {"grpcurl": Path(needs.program("grpcurl"))}
    image = containers.build(
        "grpcurl", f"FROM {containers.python_image()}\nCOPY grpcurl /bin/", files
    )
    command = ["grpcurl", "-plaintext", "-protoset=/specifications/descriptors.binpb"]
    command += ["-d", '{"key": "YQ=="}', "${HOST}:${PORT}", "etcdserverpb.KV/Put"]
    start = f'image = "{containers.attached_etcd_image()}"'
    caller = f'image = "{image}"\ncommand = {json.dumps(command)}'
    with containers.in_use("podman"):
        outcome = restmeter.run(experiment_with(tmp_path, str(ETCD_PROTO), start, caller))
    assert not outcome.failures
    (call,) = rows("sql", outcome.study, "from interactions")
    assert (call["operation"], call["grpc_status"]) == ("POST /etcdserverpb.KV/Put", 0)
    assert json.loads(call["request_text"]) == {"key": "YQ=="}


def test_a_tools_container_gets_each_file_and_its_imports(write, tmp_path):
    write('syntax = "proto3"; package t; message Thing {}', "protos/types/thing.proto")
    service = 'syntax = "proto3"; import "types/thing.proto";'
    write(f"{service} service S {{ rpc M(t.Thing) returns (t.Thing); }}", "protos/v1/api.proto")
    write("paths: {}", "api.yaml")
    for spec, handed in [
        ("protos/v1/api.proto", "/api.proto"),
        ("protos", ""),
        (["protos", "api.yaml"], "/shop.yaml"),
    ]:
        (api,) = load(experiment_with(tmp_path, spec)).apis
        attempt = attempt_of(tmp_path, api, tool("", image="tool:1"))
        assert run_variables(attempt, attempt.tool)["SPEC"] == f"/specifications{handed}"
        with specifications.folder_to_mount(attempt) as folder:
            for name in "api.proto", "types/thing.proto", "descriptors.binpb":
                assert b"Thing" in (folder / name).read_bytes()


def test_an_apis_container_is_told_to_ask_for_reflection(tmp_path):
    (api,) = load(experiment_with(tmp_path, "reflection")).apis
    attempt = attempt_of(tmp_path, api, tool("", image="tool:1"))
    assert run_variables(attempt, api)["RESTMETER_REFLECTION"] == "1"
    assert run_variables(attempt, attempt.tool)["SPEC"] == "/specifications/descriptors.binpb"


def test_two_openapi_files_are_refused(write, tmp_path):
    names = [write("paths: {}", name).name for name in ("a.yaml", "b.yaml")]
    with pytest.raises(RestmeterError, match="an API has one OpenAPI file"):
        load(experiment_with(tmp_path, names))
