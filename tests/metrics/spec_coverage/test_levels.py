import json

import pytest
from builders import PETS, Request, restmeter, rows, write_run

from restmeter import RestmeterError, Study
from restmeter.openapi.schemas import MAX_DEPTH, MAX_PROPERTIES, Schemas

JSON = "Content-Type: application/json\r\n"
PET = {"content": {"application/json": {"schema": {"properties": {"id": {}}}}}}
SPEC = {
    "openapi": "3.0.3",
    "paths": {
        "/pets": {
            "get": {
                "tags": ["read"],
                "parameters": [{"name": "all", "in": "query", "schema": {"type": "boolean"}}],
                "responses": {"200": PET},
            },
            "post": {"requestBody": PET, "deprecated": True},
        },
        "/petshop": {"get": {}},
    },
}
# Each request reaches the next level.
LADDER = [
    Request(0, "GET /petshop", 200),
    Request(1, "POST /pets", 400),
    Request(2, "GET /pets", 200, "{}", JSON),
    Request(3, "POST /pets", 201, request_headers=JSON),
    Request(4, "GET /pets?all=true", 200, "{}", JSON),
    Request(5, "GET /pets?all=false", 200, "{}", JSON),
    Request(6, "GET /pets", 200, '{"id": 1}', JSON),
]
# The flow comes last here, as only the final request follows a POST.
LATE_FLOW = [LADDER[n] for n in (0, 4, 5, 6, 3)]
CASES = {
    f"{n} requests": (SPEC, LADDER[:n], level) for n, level in enumerate([0, 0, 1, 2, 3, 4, 5, 7])
}
CASES["all but the flow"] = (SPEC, LATE_FLOW, 6)
CASES["nothing documented blocks nothing"] = (
    {"openapi": "3.0.3", "paths": {"/petshop": {"get": {}}}},
    LADDER[:1],
    7,
)
CASES["no operations"] = ({"openapi": "3.0.3"}, LADDER, None)
CASES["no specification"] = (None, LADDER, None)


@pytest.mark.parametrize("case", CASES)
def test_level(results, case):
    assert results(case, "coverage")["level"].to_list() == [CASES[case][2]] * 10


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("ladder")
    write_run(root, LADDER, spec=SPEC)
    return root / "results"


@pytest.mark.parametrize(("cut", "level"), [({"until": "3s"}, 3), ({"max_requests": 3}, 2)])
def test_cuts(tree, cut, level):
    with Study(tree, **cut) as study:
        assert study.spec_coverage()["level"][0] == level


def test_a_study_without_bodies_says_what_it_cannot_know(tree, tmp_path):
    db = tmp_path / "study.duckdb"
    Study.ingest(tree, db=db, bodies=False).close()
    result = restmeter("spec-coverage", db, "--format", "json")
    found = json.loads(result.stdout)
    assert [row["criterion"] for row in found if row["tested"] is None] == ["response properties"]
    assert found[0]["level"] is None
    assert "coverage of response properties is unknown" in result.stderr
    assert rows("spec-coverage", db, "--max-requests", 5)[0]["level"] == 4


def test_filters(tree):
    with Study(tree) as study:
        study.metrics()  # loads no items, which must not be missed later

        def documented(**filters):
            counts = dict(study.spec_coverage(**filters).select("criterion", "documented").rows())
            return [counts[name] for name in ("paths", "operations", "operation flows")]

        assert documented(tag=["read"]) == [1, 1, 0]
        assert documented(path=["/pets"]) == [1, 2, 1]
        assert documented(path="/pet*", skip_deprecated=True) == [2, 2, 0]
        with pytest.raises(RestmeterError, match=r"--tag raed selects no operation.* read"):
            documented(tag=["raed"])
        assert documented() == [2, 3, 1]


def test_the_table(tree):
    lines = restmeter("spec-coverage", tree).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("pets/fuzzer/1", "Test Coverage Level: 7.")


def test_a_specification_is_asked_for(tmp_path):
    result = restmeter("spec-coverage", write_run(tmp_path, spec=None))
    assert (result.exit_code, "--spec FILE" in result.stderr) == (2, True)


@pytest.mark.parametrize(("width", "count"), [(1, MAX_DEPTH), (10, MAX_PROPERTIES)])
def test_properties_are_bounded(width, count):
    root = {
        f"s{n}": {"properties": {f"p{k}": {"$ref": f"#/s{n + 1}"} for k in range(width)}}
        for n in range(50)
    }
    assert len(Schemas(root).steps([root["s0"]])[0]) == count


@pytest.mark.parametrize("definitions", ["default", "restgym"])
def test_why_operations_are_not_covered(tmp_path, definitions):
    requests = [
        Request(0, "GET /pets", 200),
        Request(1, "POST /pets", 400, "bad"),
        Request(2, "POST /pets", 401, b"\xff"),
        *(
            Request(3, "POST /pets", 401, json.dumps({"t": n, "message": "log\nin"}))
            for n in (1, 2)
        ),
        Request(4, "GET /pets/1", None),
    ]
    tree = write_run(tmp_path, requests, spec=PETS)
    with Study(tree, definitions=definitions) as study:
        assert study.operations().select("reason", "message").rows() == [
            (None, None),
            ("mostly 401", "log in"),
            ("never tried", None),
            ("mostly no answer", None),
        ]
    cut = restmeter("operations", tree, "--definitions", definitions, "--max-requests", 2)
    assert "mostly 400: bad" in cut.stdout
