import pytest
from builders import restmeter, rows, write_run
from measured_runs import final_counts

PROFILE = """\
mode: count
shop/till.go:3.28,4.15 1 2
shop/till.go:4.15,7.3 2 0
shop/till.go:8.2,8.15 1 2
shop/till.go:10.14,10.15 0 1
shop/db/open.go:5.2,9.3 4 0
"""


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path)


@pytest.mark.parametrize(
    ("text", "covered"),
    [
        pytest.param(PROFILE, 2, id="statements count, and not lines"),
        pytest.param("\ufeff" + PROFILE.replace("\n", "\r\n").rstrip(), 2, id="Windows"),
        pytest.param(PROFILE + PROFILE.replace("3 2 0", "3 2 1"), 4, id="joined profiles"),
    ],
)
def test_a_profile_has_the_totals_that_go_gives(run, write, text, covered):
    assert final_counts(run, "--coverage", write(text, "cover.out")) == [covered, 8, *[None] * 4]


def test_its_blocks_say_which_source_lines_ran(run, write):
    given = ["--coverage", write(PROFILE, "cover.out")]
    assert {row["line"] for row in rows("sql", run, "from covered_lines", *given)} == {3, 4, 8}
    missed = rows("code-coverage", run, "--unreached", *given, "--code-exclude", "db")
    assert [(row["first_line"], row["last_line"]) for row in missed] == [(5, 7)]
    packages = rows("code-coverage", run, *given)
    assert [(row["lines_covered"], row["lines_total"]) for row in packages] == [(2, 4), (0, 4)]


def test_the_profiles_of_two_modules_add_up(run, write, tmp_path):
    write(PROFILE, "tree/shop/coverage.out")
    write("mode: set\nusers/a.go:1.1,2.2 3 1\n", "tree/users/coverage.out")
    assert final_counts(run, "--coverage", tmp_path / "tree")[:2] == [5, 11]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cover.out", PROFILE[:-8], "is cut short"),
        ("cover.out", PROFILE + "shop/a.go:9.1,2.1 1 1\n", "no block of a Go profile"),
        ("covmeta.ab", "\0cvm", "go tool covdata textfmt"),
    ],
)
def test_what_cannot_be_read_is_said(run, write, name, text, message):
    folder = write(text, f"given/{name}").parent
    assert message in restmeter("metrics", run, "--coverage", folder).stderr
