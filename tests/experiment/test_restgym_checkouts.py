"""A checkout of each of RESTgym's layouts, run on a real engine."""

import os
from collections import Counter
from types import SimpleNamespace

import containers
import pytest
import restgym_checkouts as checkouts
from builders import restmeter, rows
from experiments import marked

from restmeter.experiment import container, restgym_images
from restmeter.proxy_addons.coverage.jvm.renderer import NoCompiler

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def engine(request):
    with containers.in_use(request.param):
        yield


def no_compiler(*_):
    raise NoCompiler


@pytest.mark.parametrize(
    ("engine", "layout"),
    [("podman", "earlier"), ("docker", "present")],
    indirect=["engine"],
    scope="module",
)
def test_no_request_is_lost_and_the_run_has_lines_and_causes(tmp_path, monkeypatch, layout):
    checkouts.write_checkout(tmp_path, layout)
    if layout == "present":  # whose Java has none either
        monkeypatch.setattr(restgym_images, "compile_renderer", no_compiler)
    else:
        with (tmp_path / "apis/shop/Dockerfile").open("a") as dockerfile:
            dockerfile.write(f"USER {containers.NON_ROOT}\nENV HOME=/tmp\n")
    result = restmeter("run", tmp_path, "--budget=6s")
    assert result.exit_code == 0, result.stderr
    [folder] = marked(tmp_path, "started")
    assert not list(folder.glob("their-sample")) + list(folder.glob("results.db"))

    def select(query):
        return [
            tuple(row.values()) for row in rows("sql", tmp_path / "results/study.duckdb", query)
        ]

    assert Counter(select("select path, status from interactions")) == {
        ("/pets", 200): 120,
        ("/pets/0", 500): 1,
        ("/a space", None): 1,  # the proxy refuses it
        ("/dropped", None): 1,
        ("/pets/last", 204): 1,
    }
    lines = {line for (line,) in select("select line from covered_lines")}
    assert lines & {checkouts.LAST_LINE, checkouts.UNREACHED_LINE} == {checkouts.LAST_LINE}
    at_start = "select line_coverage_at_start from run_metrics"
    assert select(at_start) == [(pytest.approx(checkouts.SHARE_OF_LINES_AT_START),)]
    assert select("select description from fault_causes") == [
        (f"IllegalStateException at Shop.answer (Shop.java:{checkouts.THROWING_LINE})",)
    ]
    assert select("select operations_covered, operations_total from run_metrics") == [(2, 2)]
    versions = select("select subject, value from provenance where fact = 'version' order by all")
    assert versions == ([("api", "1.2"), ("tool", "3.4")] if layout == "present" else [])


@containers.on("docker")
def test_its_own_recorder_may_stay_and_the_results_are_still_ours(tmp_path, monkeypatch):
    checkouts.write_checkout(tmp_path, "present")
    (tmp_path / "experiment.toml").write_text("checkout = '.'\napis.shop.keep_recorder = true")
    user = os.getuid() or 1234
    monkeypatch.setattr(container, "os", SimpleNamespace(getuid=lambda: user, getgid=os.getgid))
    result = restmeter("run", tmp_path, "--budget=3s")
    assert result.exit_code == 0, result.stderr
    [folder] = marked(tmp_path, "started")
    assert (folder / "results.db").stat().st_uid == user
    query = "select value from provenance where fact = 'recorder'"
    assert rows("sql", tmp_path / "results/study.duckdb", query) == [{"value": "RESTgym"}]
