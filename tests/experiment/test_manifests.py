"""RESTgym's present layout, as far as it is read before any image is built."""

from dataclasses import replace

import pytest

from restmeter.errors import RestmeterError
from restmeter.experiment import base_images
from restmeter.experiment.builds import Build
from restmeter.experiment.definition import Tool
from restmeter.experiment.loading import load
from restmeter.experiment.preparing import _explain_unfetched_jar
from restmeter.experiment.requirements import explain_lack

MANIFEST = "tools/llm/restgym-tool-manifest.yaml"
NEEDS = "requirements:\n  internet: true\n  gpu:\n    count: 2\n    min_vram_gb: 24\n"


@pytest.fixture
def checkout(write, tmp_path):
    write("minimum_cpus: 1\nminimum_ram_gb: 1\ntime_budget_mins: 60", "restgym-config.yml")
    write('version: "1.0"', "apis/scs/restgym-api-manifest.yaml")
    write("{}", "apis/scs/specifications/standardized/scs-swagger.json")
    write("version: 2.10", MANIFEST)
    for folder in ("apis/scs", "tools/llm"):
        write("FROM scratch", f"{folder}/Dockerfile")
    return tmp_path


def test_a_folder_with_a_manifest_runs_unless_a_config_file_says_no(checkout, write, caplog):
    found = load(checkout)
    assert [(p.name, p.version) for p in (*found.apis, *found.tools)] == [
        ("scs", "1.0"),
        ("llm", "2.10"),
    ]
    assert found.apis[0].spec.name == "scs-swagger.json"
    assert not caplog.text
    write("enabled: false", "tools/llm/restgym-tool-config.yml")
    with pytest.raises(RestmeterError, match="Set enabled to true for one of llm"):
        load(checkout)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", (False, False, 0, 0)),
        ("requirements:\n", (False, False, 0, 0)),
        ("requirements: {gpu: false, internet: no}", (False, False, 0, 0)),
        ("requirements: {gpu: true}", (False, True, 1, 0)),
        (NEEDS, (True, True, 2, 24)),
    ],
)
def test_requirements_are_granted(checkout, write, text, expected):
    write(text, MANIFEST)
    [llm] = load(checkout).tools
    assert (llm.outbound_network, llm.gpu, llm.min_gpus, llm.min_vram_gb) == expected


def test_a_requirement_that_is_denied_or_unknown_is_named(checkout, write, caplog):
    write(f"{NEEDS}  quantum: true\n  tpu: false", MANIFEST)
    write("checkout = '.'\n[tools.llm]\ngpu = false\noutbound_network = false", "experiment.toml")
    [llm] = load(checkout).tools
    assert (llm.outbound_network, llm.gpu) == (False, False)
    for words in ("requires a GPU", "requires the internet", "requires quantum: True, which"):
        assert words in caplog.text


def test_a_requirement_that_cannot_be_read_is_an_error(checkout, write):
    write("requirements: {internet: sometimes}", MANIFEST)
    with pytest.raises(RestmeterError, match=r"restgym-tool-manifest.yaml.*true or false"):
        load(checkout)


@pytest.mark.parametrize(
    ("listed", "lack"),
    [
        ("23028\n81920\n", None),
        ("[N/A]\n[N/A]\n", None),
        ("81920\n16384\n", "gets GPUs of 81920, 16384 MiB"),
        ("", "gets none"),
    ],
)
def test_gpus_are_counted_by_their_memory(listed, lack):
    said = explain_lack(Tool("llm", min_gpus=2, min_vram_gb=24), listed)
    assert lack in said if lack else said is None


def test_submodules_that_were_not_checked_out_are_named_with_the_command(checkout, write, caplog):
    paths = ("apis/scs", "apis/blog", "tools/llm", "tools/rtg")
    write("".join(f'[submodule "{path}"]\n\tpath = {path}\n' for path in paths), ".gitmodules")
    (checkout / "apis/blog").mkdir()
    assert len(load(checkout).apis) == 1
    assert "submodule update --init apis/blog\n" in caplog.text
    assert "submodule update --init tools/rtg\n" in caplog.text
    assert "left out" not in caplog.text
    write("checkout = '.'\n[tools.rtg]\ncpus = 2", "experiment.toml")
    with pytest.raises(RestmeterError, match="submodule update --init tools/rtg"):
        load(checkout)


def test_a_jar_that_git_lfs_has_not_fetched_is_named(checkout, write):
    write("FROM scratch\nCOPY apis/scs/scs.jar /", "apis/scs/Dockerfile")
    write("version https://git-lfs.github.com/spec/v1\n", "apis/scs/scs.jar")
    assert "git lfs pull" in _explain_unfetched_jar(load(checkout).apis[0])


@pytest.mark.parametrize(
    ("tag", "definition", "target", "arguments", "context"),
    [
        ("", "COPY infrastructure/api/run.sh /", None, {}, ""),
        (":java8", "ARG JAVA_VERSION=17\nARG JAVA_HOME=/x", None, {"JAVA_VERSION": "8"}, ""),
        (":java8", "FROM a AS java8\nCOPY run.sh /", "java8", {}, "infrastructure/api"),
        (":java8", "ARG JDK\nCOPY ./api/ /api/", None, {"JDK": "8"}, "infrastructure"),
    ],
)
def test_the_base_image_is_built_as_its_tag_asks(
    write, tmp_path, monkeypatch, tag, definition, target, arguments, context
):
    monkeypatch.setattr(base_images, "_is_the_users", lambda *_: False)
    write("", "infrastructure/api/run.sh")
    file = write(f"FROM scratch\n{definition}\n", "infrastructure/api/Dockerfile")
    api = Build("api", write(f"FROM restgym/api-base{tag}\n", "apis/scs/Dockerfile"), tmp_path)
    [base] = base_images.defined_by_checkout(None, api)
    expected = Build(f"restgym/api-base{tag}", file, tmp_path / context, arguments, target)
    assert replace(base, labels={}) == expected
