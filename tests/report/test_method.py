import pytest
from builders import Request, write_run
from pages import page_of, text_of
from provenance_runs import ANSWERED, write_made_run, write_record

from restmeter import Study
from restmeter.report.method import method_paragraphs
from restmeter.report.report_data import ReportData


def method_of(root, missing=None, **options):
    with Study(root / "results", **options) as study:
        return method_paragraphs(ReportData(study._session), missing)


def test_it_names_what_ran_and_what_was_left_out(tmp_path):
    for name in ("pets/a/1", "pets/a/2", "pets/b/1", "shop/a/1", "shop/c/1"):
        write_made_run(tmp_path, name, {"tool/version": "3" if name == "pets/a/2" else "2.0.1"})
    write_run(tmp_path, [Request(n, "GET /pets", None) for n in range(5)], name="pets/b/dead")
    write_record(tmp_path, ["shop", "b"])
    ran, _, compared = method_of(tmp_path)
    assert ran == (
        "We measured 5 runs of a (versions 2.0.1 and 3), b (version 2.0.1) and c (version 2.0.1) "
        "against pets and shop, 1 to 2 for each pair of tool and API that was run. The runs were "
        "made on 1 machine (AMD EPYC 7B13, 16 logical CPUs, 62.8 GB of memory, Linux 6.1.0 "
        "x86_64). Containers ran on Docker 28.2.2. In 1 run, the setup differed from that of the "
        "others. We left out 1 more "
        "run in which restmeter's audit found errors: 1 of b on pets. By design, the experiment "
        "leaves out b on shop; in the REST League scores, such a tool is averaged over its other "
        "APIs. No run counts for c on pets; in the REST League scores, such a pair counts as 0."
    )
    assert "Mann-Whitney U test (exact) at a significance level of 0.05. " in compared
    assert "too few runs on pets. With 1 to 2 runs of each of 2 tools, no difference" in compared
    assert "Friedman" not in compared


def test_it_says_nothing_that_is_unknown_or_was_not_done(tmp_path):
    write_run(tmp_path, ANSWERED)
    ran, measured = method_of(tmp_path)
    assert ran == "We measured 1 run of fuzzer against pets."
    assert "For 1 of the 1 cause found" in measured
    assert measured in text_of(page_of(tmp_path / "results", tmp_path))


def test_enough_runs_get_no_caveat(tmp_path):
    for name in (f"pets/{tool}/{run}" for tool in "ab" for run in range(4)):
        write_made_run(tmp_path, name)
    assert "too few" not in method_of(tmp_path)[2]


def test_ranks_across_too_few_apis_get_a_caveat(tmp_path):
    for name in (f"{api}/{tool}/1" for api in ("pets", "shop") for tool in "ab"):
        write_made_run(tmp_path, name)
    assert "With 2 tools on 2 APIs, Friedman's test cannot be" in method_of(tmp_path)[2]


def test_the_runs_of_a_skipped_pair_are_in_no_curve(tmp_path):
    for name in ("pets/a/1", "pets/b/1", "pets/c/1"):
        write_made_run(tmp_path, name)
    write_record(tmp_path, ["pets", "c"])
    with Study(tmp_path / "results") as study:
        data = ReportData(study._session)
        assert {row["tool"] for row in data.curves} == {"a", "b"}
        assert method_paragraphs(data, None)[0].endswith("leaves out c on pets.")


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({"until": "10s"}, "Only the first 10 s of each run count."),
        ({"budget": "10s"}, "Scores, statistics and final values take each run's first 10 s."),
        ({"until": "10s", "budget": "1m"}, "each run count. Areas under curves end at 60 s."),
        ({"max_requests": 3}, "Only the first 3 requests of each run count."),
    ],
)
def test_it_says_where_runs_are_cut(tmp_path, options, ending):
    for tool in "ab":
        write_made_run(tmp_path, f"pets/{tool}/1")
    assert method_of(tmp_path, **options)[1].endswith(ending)
