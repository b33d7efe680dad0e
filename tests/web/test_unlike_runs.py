"""Runs that differ in their code, their detail or their specification, and cuts of them."""

from builders import WORKED, Request, dump_path, write_run
from coverage_reports import lcov
from pages import cells, column, serving, text_of

GO_PROFILE = "mode: set\nshop/a.go:1.1,10.2 1 1\nshop/a.go:11.1,12.2 3 0\n"


def write_measured(root, name, report, suffix="lcov", requests=WORKED):
    folder = write_run(root, requests, name=name)
    (folder / "code-coverage").mkdir()
    dump_path(folder, requests[-1].at, suffix).write_text(report)


def follow_cell(site, page, title, heading, row=0):
    path = "//details[summary/h3 = $title]//td[@data-h = $heading]"
    return site.follow(page.xpath(path, title=title, heading=heading)[row].find("a").get("href"))


def test_lines_are_united_only_over_runs_of_the_newest_code(tmp_path):
    moved = "SF:shop/Cart.java\nDA:3,0\nDA:20,1\nend_of_record\n"
    write_measured(tmp_path, "pets/a/old", lcov({3: 0}))
    write_measured(tmp_path, "pets/a/new", moved, requests=[*WORKED, Request(99, "GET /pets", 200)])
    write_run(tmp_path, WORKED, {12: 9}, name="pets/a/totals")
    with serving(tmp_path / "results") as site:
        page = site.page("/code")
        assert page.xpath("//td[@data-h='missed lines']/text()") == ["3"]
        for each in (page, site.page("/"), site.page("/source", api="pets", file="shop/Cart.java")):
            assert "those of its newest code, and of 1 of 3 runs" in text_of(each)
        assert "of the measured lines" not in text_of(site.page("/"))
        for other in ("old", "totals"):
            said = text_of(site.page("/compare", a="pets/a/new", b=f"pets/a/{other}"))
            assert "same operations and fault causes. Their lines cannot be compared" in said


def test_a_go_file_counts_statements_as_its_run_does(tmp_path):
    write_measured(tmp_path, "pets/a/1", GO_PROFILE, "out")
    with serving(tmp_path / "results") as site:
        assert "25.0% line coverage" in text_of(site.page("/"))
        assert "25.0% of this file" in text_of(site.page("/source", api="pets", file="shop/a.go"))


def test_a_median_leads_to_the_values_that_it_is_of(tmp_path):
    write_run(tmp_path, name="pets/a/1")
    write_run(tmp_path, name="pets/b/1")
    write_run(tmp_path, [Request(n, "GET /pets", None) for n in range(5)], name="pets/a/dead")
    write_run(tmp_path, name="shop/b/1")
    with serving(tmp_path / "results", options={"budget": "5s"}) as site:
        assert "This counts each run's first 5 s." in text_of(site.page("/"))
        page = site.page("/api", api="pets")
        assert cells(page, "Medians")[0][:4] == ["operations_covered", "a", "1", "1"]
        assert column(follow_cell(site, page, "Medians", "runs"), "Runs", "operations covered") == [
            "1"
        ]
        absent = site.page("/api", api="shop").xpath("//tr[td[@data-h='runs'] = '0']")
        assert absent
        assert [row for row in absent if row.xpath(".//a")] == []


def test_one_api_without_a_specification_leaves_the_other_its_own(tmp_path):
    write_run(tmp_path, name="pets/a/1")
    write_run(tmp_path, WORKED[:1], name="bare/a/1", spec=None)
    with serving(tmp_path / "results") as site:
        said = text_of(site.page("/"))
    assert "covered 4 of 5 operations (1 of them inferred)" in said
    assert "Give a specification with --spec" in said


def test_the_estimated_causes_are_listed_apart(site):
    runs = site.page("/runs", api="pets", tool="noisy")
    assert column(runs, "Runs", "estimated causes") == ["1"]
    estimated = follow_cell(site, runs, "Runs", "estimated causes")
    assert column(estimated, "Causes", "evidence") == ["response-message"]


def test_buckets_and_signatures_lead_to_their_own_lists(site):
    runs = site.page("/runs", api="pets", tool="noisy")
    for heading in ("unique faults", "fault signatures"):
        listed = cells(follow_cell(site, runs, "Runs", heading), heading.capitalize())
        assert [str(len(listed))] == column(runs, "Runs", heading)


def test_successes_that_fit_no_operation_are_told_beside_the_uncovered(tmp_path):
    strays = [
        Request(13, "DELETE /pets/", 200),
        Request(14, "GET /x", 404),
        Request(15, "GET /x", 200),
    ]
    with serving(write_run(tmp_path, WORKED + strays)) as site:
        for path in ("/", "/operations"):
            (link,) = site.page(path).xpath("//p[starts-with(., '2 requests got a 2XX')]/a/@href")
            assert column(site.follow(link), "This page", "seq") == ["6", "8"]
