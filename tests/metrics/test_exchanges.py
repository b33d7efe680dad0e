import random
from contextlib import closing

import pytest
from builders import Request, write_run

from restmeter import RestmeterError
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics import exchanges
from restmeter.metrics.exchanges import RequestFilter, find_requests
from restmeter.metrics.session import Session

ANSWERS = [(200, "[]"), (404, "gone"), (500, "no table"), (503, "CLOSED for lunch"), (None, "")]
LINES = ["GET /pets", "POST /pets", "GET /pets/1", "GET /other/7"]


@pytest.fixture(
    scope="module", params=[{}, {"max_requests": 17}, {"definitions": "restgym"}], ids=str
)
def session(request, tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("runs"), random.Random(0)
    for name, size in {"a/1": 3, "a/2": 40, "b/1": 0, "b/2": 4, "b/3": 5, "c/1": 25}.items():
        requests = [Request(n, rng.choice(LINES), *rng.choice(ANSWERS)) for n in range(size)]
        write_run(root, requests, name=f"pets/{name}")
    with closing(Session.for_sources([root / "results"], request.param)) as session:
        session.database(Keep.ALL, Details.ALL)
        yield session


@pytest.mark.parametrize(
    ("wanted", "condition"),
    [
        ({}, "true"),
        ({"status": "5xx"}, "status >= 500"),
        ({"status": "none", "operation": "none"}, "status is null and operation is null"),
        ({"operation": "GET /pets", "status": "200"}, "operation = 'GET /pets' and status = 200"),
        ({"bucket": 0}, "fault_bucket = 0"),
        ({"cause": ...}, "status = 500"),
        ({"cause": ..., "operation": "POST /pets"}, "status = 500 and operation = 'POST /pets'"),
        ({"cause": ..., "status": "503"}, "false"),
        ({"text": "LUNCH closed"}, "status = 503"),
        ({"text": "%"}, "false"),
        ({"endpoint": "GET /other/*"}, "path = '/other/7'"),
    ],
    ids=str,
)
def test_the_pages_of_a_search_are_the_rows_of_the_view(session, monkeypatch, wanted, condition):
    """With stretches this short and no time, every way to end a page is met."""
    for name, value in (("_STRETCH", 12), ("_TEXT_STRETCH", 12), ("_SEARCH_S", -1)):
        monkeypatch.setattr(exchanges, name, value)
    database = session.database()
    if "cause" in wanted:
        cause = database.value("select fault_cause from main.interactions where status = 500")
        wanted = wanted | {"cause": cause}
    expected = database.records(
        f"select tool, run, seq from main.interactions where {condition} order by all"
    )
    run_ids, rows, after = database.value("select list(run_id) from _store.scope"), [], None
    while True:
        found = find_requests(session, run_ids, RequestFilter(**wanted), 7, after)
        assert found.total in (None, len(expected))
        rows += [{key: row[key] for key in ("tool", "run", "seq")} for row in found.rows]
        if not (after := found.resume):
            break
    assert rows == expected


def test_a_status_that_is_none_of_the_forms(session):
    with pytest.raises(RestmeterError, match="404, 5XX or none"):
        find_requests(session, [1], RequestFilter(status="5%"), 7)
