import pytest
from builders import WORKED, WORKED_COVERAGE, Request, restmeter, write_run
from lxml import html
from pages import cells, column, page_of
from rival_tools import write_rivals

from restmeter.metrics.comparison.leaders import find_leads
from restmeter.metrics.comparison.statistics import least_p_value, mann_whitney
from restmeter.report import drawing, plots, shapes
from restmeter.report.numbers import told_apart

SUCCESSES = [
    Request(0, "GET /pets", 200),
    Request(1, "POST /pets", 201),
    Request(2, "GET /pets/1", 200),
]


def summary_of(page):
    return " ".join(page.get_element_by_id("summary").text_content().split())


def write_tools(root, covered, api="pets"):
    """`covered` has, for each tool, how many operations each of its runs covers."""
    for tool, counts in covered.items():
        for run, count in enumerate(counts):
            write_run(root, SUCCESSES[:count], name=f"{api}/{tool}/{run}")
    return root / "results"


def test_a_clear_lead_is_called_significant_and_its_rows_are_marked(tmp_path):
    """Of the 70 ways to split eight runs in two, 2 are this uneven."""
    page = page_of(write_tools(tmp_path, {"a": [1] * 4, "b": [3] * 4}), tmp_path)
    said = summary_of(page)
    assert "b is ahead in operations covered. Every lead is statistically significant." in said
    assert "b has a median of 3, against 1 for a. The lead is significant (p = 0.0286)." in said
    assert "a and b tie at a median of 0." in said
    assert "too few runs" not in said
    marked = page.xpath("//tr[@class='significant']/td[1]/text()")
    assert marked == ["operations_covered", "operations_covered", "operations_auc"]


def test_leads_on_several_apis_are_counted_and_few_runs_are_named(tmp_path):
    for api, (a, b) in {"x": (3, 1), "y": (2, 1), "z": (1, 2)}.items():
        write_tools(tmp_path, {"a": [a], "b": [b]}, api)
    said = summary_of(page_of(tmp_path / "results", tmp_path))
    assert (
        "a is ahead most often in operations covered. No lead is statistically significant" in said
    )
    assert "a leads on 2 of 3 APIs, significantly on none; b leads on 1," in said
    assert "Across the APIs, no tool ranks significantly above another." in said
    assert "too few runs for any difference on an API to be significant" in said


@pytest.mark.parametrize(
    ("pairs", "leaders", "significant"),
    [
        pytest.param([("a", "b", 1, 2, 0, 0.01)], ["b"], True, id="the second of a pair"),
        pytest.param([("a", "b", 2, 2, 0.9, 0.01)], ["a", "b"], False, id="equal medians"),
        pytest.param([("a", "b", 3, 2, 0.2, 0.01)], ["a"], False, id="the test points elsewhere"),
        pytest.param(
            [("a", "b", 3, 2, 1, 0.01), ("a", "c", 3, 1, 0.7, 0.3), ("b", "c", 2, 1, 1, 0.01)],
            ["a"],
            False,
            id="it must beat every other",
        ),
    ],
)
def test_a_lead(pairs, leaders, significant):
    names = ("tool_a", "tool_b", "median_a", "median_b", "a12", "p_adjusted")
    same = {"api": "x", "metric": "m", "runs_a": 10, "runs_b": 10}
    (lead,) = find_leads(same | dict(zip(names, pair, strict=True)) for pair in pairs)
    assert (lead.leaders, lead.significant) == (leaders, significant)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (3, 3), (4, 4), (1, 20), (2, 5)])
def test_the_least_p_value_is_that_of_runs_that_are_wholly_apart(a, b):
    assert least_p_value(a, b) == pytest.approx(mann_whitney([1] * a, [0] * b))


def test_one_run_is_told_what_to_do_next(tmp_path):
    requests = [*WORKED[:4], Request(12, "POST /pets", 401)]
    page = page_of(write_run(tmp_path, requests, WORKED_COVERAGE), tmp_path)
    said = "The run covered 2 of 4 operations and 60.0% of the lines, and found 1 fault cause."
    assert said in summary_of(page)
    steps = page.xpath("//div[h3='What to do next']//li/text()")
    assert [step.strip() for step in steps] == [
        "Fix the fault, behind 1 response: no such table.",
        "To tell causes by their traces, have the API log them, and give --server-log.",
        "Add tests for 1 operation, never tried.",
        "Sign in with enough rights for 1 operation, mostly refused.",
    ]


@pytest.mark.parametrize("command", ["report", "metrics", "compare", "league", "check"])
def test_what_the_terminal_says_is_on_the_page(tmp_path, command):
    results = write_rivals(tmp_path)
    write_run(tmp_path, name="bare/deep/1", spec=None)
    (write_run(tmp_path, name="pets/deep/broken") / "results.db").write_text("no database")
    page = tmp_path / "report.html"
    options = {"report": ["-o", page], "league": ["--faults", "causes"]}.get(command, [])
    said = restmeter(command, results, *options).stderr
    restmeter("report", results, "-o", page)
    shown = " ".join(html.fromstring(page.read_bytes()).text_content().lower().split())
    lines = [line for line in said.splitlines() if not line.startswith("Wrote")]
    # What follows a caveat's first sentence may be advice on that command's own options.
    caveats = [line.split(": ", 1)[-1].split(". ")[0].lower() for line in lines]
    assert len(caveats) >= 2
    assert [caveat for caveat in caveats if caveat not in shown] == []


@pytest.mark.parametrize(
    ("metric", "values", "texts"),
    [
        ("branch_coverage", [0.3333, 0.3294], ["33.3%", "32.9%"]),
        ("branch_coverage", [0.33331, 0.33329], ["33.331%", "33.329%"]),
        ("line_coverage", [0.99996], ["99.996%"]),
        ("operations_covered", [30.0, 28.0], ["30", "28"]),
        ("operations_covered", [30.0, 27.5], ["30.0", "27.5"]),
        ("operations_auc", [0.1 + 0.2, 0.3, 1234.5678], ["0.3", "0.3", "1234.6"]),
    ],
)
def test_values_that_differ_never_read_alike(metric, values, texts):
    assert [told_apart(metric, values)[value] for value in values] == texts


def test_medians_are_rounded_by_their_own_metric(tmp_path):
    for tool, covered in (("a", 3), ("b", 4)):
        write_run(tmp_path, WORKED, {-1: 2, 11: covered}, name=f"pets/{tool}/1")
    page = page_of(tmp_path / "results", tmp_path)
    medians = dict(
        zip(
            (tuple(row[:2]) for row in cells(page, "Medians")),
            column(page, "Medians", "median"),
            strict=True,
        )
    )
    assert [medians[metric, "b"] for metric in ("operations_covered", "branch_coverage")] == [
        "3",
        "40.0%",
    ]


def test_equal_runs_are_dots_of_their_own_and_long_names_leave_the_plot_its_width():
    values = {"schemathesis-stateful-with-examples": [3] * 10, "b": [1, 2, 2]}
    plot = plots.draw_boxes("fault_causes", values, drawing.looks(list(values)))
    dots = [mark.points for mark in plot.marks if isinstance(mark, shapes.Dots)]
    assert [len(set(own)) for own in dots] == [10, 3]
    assert plot.frame[2] / plot.width > 0.55


def test_a_log_that_was_given_is_not_asked_for(tmp_path):
    said = summary_of(page_of(write_rivals(tmp_path) / "pets/noisy", tmp_path))
    assert ("1 of 2 causes" in said, "--server-log" in said) == (True, False)
