import pytest
from places import FIXTURES

from restmeter.errors import RestmeterError
from restmeter.suites import suite_file
from restmeter.suites.model import Binding, Case, Step, Suite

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
        "é😀",
        "\xa0",
        "\ud800",
    ]
    bodies = [{text: text for text in texts}, [1e22, 1e-7, None, False], {}, [], "", 0, False]
    steps = tuple(Step("POST /pets", body=body) for body in bodies)
    suite = Suite("1", 0, '{"title": "a \\" é"}', (Case("odd", steps),))
    suite_file.write(suite, tmp_path / "suite.yaml")
    assert suite_file.read(tmp_path / "suite.yaml") == suite


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("suite: 1", "suite: 2", "Upgrade restmeter"),
        ("restmeter_suite: 1", "", "not a suite"),
        ("query:", "querry:", "step 2: .* Did you mean query"),
        ("step: 1", "step: 2", "no earlier step"),
        ("role: 1", "role: admin", "step 1: `role` is 'admin'"),
        ("/path/id:", "/path/pet:", "{id} has no value"),
        ("source: /body/id", "source: id", "'id' is no field"),
        ('{"openapi"', "{openapi", "`specification` is damaged"),
    ],
)
def test_a_slip_is_named(tmp_path, old, new, message):
    (tmp_path / "suite.yaml").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(RestmeterError, match=message):
        suite_file.read(tmp_path / "suite.yaml")
