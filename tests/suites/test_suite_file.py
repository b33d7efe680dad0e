import pytest
from places import FIXTURES

from restmeter.errors import RestmeterError
from restmeter.suites import suite_file
from restmeter.suites.model import AccountFact, Binding, Case, Step, Suite, Text, Unique

FIXTURE = FIXTURES / "suite-v1.yaml"


def test_version_1_is_read():
    add, show = suite_file.read(FIXTURE).cases[0].steps
    assert add == Step("POST /pets", role=1, content_type="application/json", body={"name": "Rex"})
    assert show.bind == {"/path/id": Binding(1, "/body/id")}


def test_values_come_back_as_they_were(tmp_path):
    texts = [
        "089",
        "1e3",
        "no",
        "null",
        "",
        " a",
        "a\nb",
        "\0\x85\u2028",
        "<<",
        *("${unique}", "$${a}", "$$${", "$", "{$}", "2XX"),
        "é😀",
        "\xa0",
        "\ud800",
    ]
    bodies = [{text: text for text in texts}, [1e22, 1e-7, None, False], {}, [], "", 0, False]
    steps = tuple(Step("POST /pets", content_type="application/json", body=body) for body in bodies)
    suite = Suite("1", 0, '{"title": "a \\" é"}', (Case("odd", steps),))
    suite_file.write(suite, tmp_path / "suite.yaml")
    assert suite_file.read(tmp_path / "suite.yaml") == suite


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("suite: 1", "suite: 3", "Upgrade restmeter"),
        ("restmeter_suite: 1", "", "not a suite"),
        ("query:", "querry:", "step 2: .* Did you mean query"),
        ("step: 1", "step: 2", "no earlier step"),
        ("role: 1", "role: boss", "step 1: `role` is 'boss'"),
        ("/path/id:", "/path/pet:", "{id} has no value"),
        ("source: /body/id", "source: id", "'id' is no field"),
        ('{"openapi"', "{openapi", "`specification` is damaged"),
    ],
)
def test_a_slip_is_named(tmp_path, old, new, message):
    (tmp_path / "suite.yaml").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(RestmeterError, match=message):
        suite_file.read(tmp_path / "suite.yaml")


def test_version_1_has_no_placeholders(tmp_path):
    (old := tmp_path / "old.yaml").write_text(FIXTURE.read_text().replace("Rex", "'${unique}'"))
    suite_file.write(suite := suite_file.read(old), tmp_path / "new.yaml")
    assert suite.cases[0].steps[0].body == {"name": "${unique}"}
    assert suite_file.read(tmp_path / "new.yaml") == suite


def test_version_2_is_read_and_written(tmp_path):
    suite = suite_file.read(FIXTURES / "suite-v2.yaml")
    sign_up, add, stranger, show = suite.cases[0].steps
    assert (sign_up.signs_up, sign_up.base_path, show.base_path) == (True, "/v1", "")
    assert add.bind == {
        "/body/name": Text(("Rex-", Unique())),
        "/body/tag": Unique("AA99"),
        "/body/readers/0": Text(("account:", AccountFact("admin", "login"))),
    }
    assert (stranger.expect, show.expect, show.may_be_refused) == ("4XX", "2XX", True)
    assert show.bind["/path/id"] == Binding(2, "/location/id")
    suite_file.write(suite, tmp_path / "again.yaml")
    assert suite_file.read(tmp_path / "again.yaml") == suite


@pytest.mark.parametrize("before", ["$", "$$", "${", "}"])
def test_text_around_a_placeholder_stays_text(tmp_path, before):
    bind = {"/query/q": Text((before, Binding(1, "/body/a}%7Db"), "{$"))}
    suite = Suite("a", 0, None, (Case("c", (Step("GET /"), Step("GET /", bind=bind))),))
    suite_file.write(suite, tmp_path / "suite.yaml")
    assert suite_file.read(tmp_path / "suite.yaml") == suite


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("${unique:AA99}", "${uniqe}", "step 2: /body/tag has a .* that means nothing"),
        ("${unique:AA99}", "${unique", "means nothing"),
        ("step2/location", "step4/location", "no earlier step"),
        ("signs_up: true", "", "no earlier step has `signs_up: true`"),
        ("expect: 4XX", "expect: 403", "`expect` is 403, but must be 2XX"),
        ("id: number", "id: integer", "'integer', which is no type"),
    ],
)
def test_a_slip_in_version_2_is_named(tmp_path, old, new, message):
    text = (FIXTURES / "suite-v2.yaml").read_text()
    (tmp_path / "suite.yaml").write_text(text.replace(old, new))
    with pytest.raises(RestmeterError, match=message):
        suite_file.read(tmp_path / "suite.yaml")
