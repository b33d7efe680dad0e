from itertools import product

import pytest
from builders import PETS, WORKED, WORKED_COVERAGE, Request, dump_path, restmeter, write_run
from coverage_reports import jacoco
from pages import cells, page_of
from rival_tools import write_rivals

from restmeter import Study
from restmeter.report.drawing import looks
from restmeter.report.plots import cliques
from restmeter.report.report_data import ReportData


def test_a_single_run_leads_with_what_it_missed(tmp_path):
    run = write_run(tmp_path, [*WORKED, Request(13, "GET /health", 200)], WORKED_COVERAGE)
    page = page_of(run, tmp_path)
    assert page.xpath("//h2/text()")[:3] == ["Summary", "Uncovered operations", "Faults"]
    assert cells(page, "Operations without a 2XX") == [["DELETE /pets/{id}", "never tried", "0"]]
    assert cells(page, "Requests that fit no operation") == [["GET", "/health", "1", "1"]]
    assert "/pets/7" in page.findtext(".//textarea[@class='command']")
    assert "1 fault cause, 1 estimated" in page.find(".//header").text_content()


@pytest.mark.parametrize("runs", [1, 2])
def test_runs_without_requests_or_a_specification(tmp_path, runs):
    for n in range(runs):
        write_run(tmp_path, [], name=f"pets/tool-{n}/1", spec=None)
    assert "finds errors" in page_of(tmp_path / "results", tmp_path).text_content()


def test_curves_are_quartiles_of_the_sound_runs(tmp_path):
    for n in (1, 2, 3):
        requests = [Request(0, "GET /pets", 200), Request(n, "POST /pets", 201)]
        write_run(tmp_path, [*requests, Request(4, "GET /pets", 200)], name=f"pets/a/{n}")
    write_run(tmp_path, [Request(n, "GET /pets", None) for n in range(5)], name="pets/a/dead")
    with Study(tmp_path / "results") as study:
        material = ReportData(study._session)
        curves = material.curves
    assert material.left_out == [["pets", "a", "dead"]]
    (curve,) = (row for row in curves if row["axis"] == "time")
    at = dict(zip(curve["x"], curve["operations_covered"], strict=True))
    assert [at[x] for x in (0, 1, 2, 4)] == [[1, 1, 1], [1, 1, 1.5], [1.5, 2, 2], [2, 2, 2]]


@pytest.mark.slow
def test_a_study_and_its_files_for_a_paper(tmp_path):
    write_run(tmp_path, name="pets/_a$^$/1")
    write_run(tmp_path, WORKED[:1] + WORKED[3:4], name="pets/b/1")
    page = page_of(tmp_path / "results", tmp_path, "--figures", tmp_path / "paper")
    assert ["POST /pets", "1/1", "0/1"] in cells(page, "Operations")
    assert ["pets", "_a$^$", "POST /pets"] in cells(page, "Operations")
    figure = tmp_path / "paper/pets-by-time-unique-faults"
    assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert ">_a$^$<" in figure.with_suffix(".svg").read_text()
    assert (tmp_path / "paper/pets-by-time-fault-causes.pdf").is_file()
    assert "no such table" in (tmp_path / "paper/faults-all-causes.tex").read_text()
    assert r"\begin{tabular}" in (tmp_path / "paper/pets-operations.tex").read_text()


def test_every_entry_is_in_the_file_with_a_link_of_its_own(tmp_path):
    words = ["".join(letters) for letters in product("bcdfghj", repeat=3)]
    paths = {f"/{word}": {"get": {}} for word in words}
    requests = [Request(n, f"GET /{word}", 500) for n, word in enumerate(words[:250])]
    requests += [Request(300, f"GET /other/{word}", 404) for word in words]
    page = page_of(write_run(tmp_path, requests, spec=PETS | {"paths": paths}), tmp_path)
    assert len(cells(page, "Operations without a 2XX")) == 343
    assert len(cells(page, "Requests that fit no operation")) == 343
    assert len(page.xpath("//details[@class='fault']")) == 250
    ids = page.xpath("//*[self::tr or self::div or self::details or self::section]/@id")
    targets = {link[1:] for link in page.xpath("//a/@href")}
    assert len(ids) == len(set(ids))
    assert set(page.xpath("//tr/@id | //div[@class='entry']/@id")) <= targets <= set(ids)


def test_unmatched_paths_that_differ_only_in_their_ids_share_a_row(tmp_path):
    run = write_run(tmp_path, [Request(n, f"GET /other/{n % 29}", 404) for n in range(30)])
    found = cells(page_of(run, tmp_path), "Requests that fit no operation")
    assert found == [["GET", "/other/*", "30", "0", "/other/0"]]


def test_a_long_command_is_whole_and_names_its_variables(tmp_path):
    sent = {
        "request_body": "x" * 5000 + "end",
        "request_headers": "Authorization: Bearer 12345678\r\n",
    }
    page = page_of(write_run(tmp_path, [Request(0, "POST /pets", 500, "no", **sent)]), tmp_path)
    assert page.findtext(".//textarea").endswith("x" * 5000 + "end'")
    assert "First set API_AUTHORIZATION, or it stops." in page.text_content()
    assert "12345678" not in page.text_content()


def test_runs_of_one_tool_name_what_none_of_them_reached(tmp_path):
    refused = Request(13, "DELETE /pets/1", 403, '{"message": "only for admins"}')
    for run, requests, lines in ((1, WORKED, {3: 0}), (2, [*WORKED, refused], {3: 0, 8: 0})):
        folder = write_run(tmp_path, requests, name=f"pets/mine/{run}")
        (folder / "code-coverage").mkdir()
        dump_path(folder, 12, "xml").write_text(jacoco(lines))
    page = page_of(tmp_path / "results", tmp_path)
    assert page.xpath("//h2/text()")[:2] == ["Summary", "Uncovered operations"]
    (missed,) = cells(page, "Operations without a 2XX")
    assert missed == ["DELETE /pets/{id}", "mostly 403", "1", "only for admins"]
    (cart,) = cells(page, "Classes with the most lines missed")
    assert cart[1:] == ["shop/Cart.java", "3", "5", "40.0%", "1-2, 7"]


def test_places_that_cannot_be_written(tmp_path):
    run = write_run(tmp_path)
    for options in (
        ["-o", tmp_path / "absent/report.html"],
        ["-o", tmp_path / "report.html", "--figures", run / "results.db"],
    ):
        result = restmeter("report", run, *options)
        assert (result.exit_code, "cannot write" in result.stderr) == (2, True)


def test_bars_join_only_the_widest_groups():
    assert cliques([1, 1.5, 1.9, 2.6, 4], 1) == [(1, 1.9), (1.9, 2.6)]


def test_tools_look_different():
    assert len(set(looks([str(n) for n in range(32)]).values())) == 32


def test_a_log_without_times_has_curves_by_request_only(tmp_path):
    (dumps := tmp_path / "dumps").mkdir()
    (dumps / "1-request.txt").write_text("GET /pets HTTP/1.1\nHost: api\n\n")
    (dumps / "1-response.txt").write_text("HTTP/1.1 500 Oops\n\nbroken")
    page = page_of(dumps, tmp_path)
    assert page.xpath("//figure/@aria-label") == [
        "By request: fault causes",
        "By request: unique faults",
    ]
    assert "no specification" in page.text_content()


def bug_hunter(page, title):
    (tool,) = (row[0] for row in cells(page, title) if "Bug Hunter" in " ".join(row))
    return tool


def test_a_study_leads_with_causes(tmp_path):
    page = page_of(write_rivals(tmp_path), tmp_path)
    assert "4 fault causes, 1 estimated" in page.find(".//header").text_content()
    assert bug_hunter(page, "REST League by causes") == "deep"
    assert bug_hunter(page, "REST League") == "noisy"
    alerts = " ".join(page.xpath("//p[@class='alert']/text()"))
    assert alerts.count("deep > noisy by causes, but noisy > deep by buckets") == 2
    assert "1 of 2 causes (50%) for noisy" in alerts
    assert sorted((row[1], row[3].split()[0], row[4]) for row in cells(page, "Faults")) == [
        ("deep", "IndexError", "server-log"),
        ("deep", "ValueError", "server-log"),
        ("noisy", "closed", "response-message"),
    ]

    commonest = page.xpath("//section[h2='Faults']//details[@class='fault']")[0]
    request, response, command, trace = commonest.xpath(".//pre/text()")
    assert trace.splitlines()[1:] == [
        '  File "/app/server.py", line 5, in serve',
        '  File "/app/pets.py", line 11, in handle',
        "KeyError: 'collar'",
    ]
    assert (request, response, command[:5]) == ("GET /pets/7", "red", "curl ")
    assert page.xpath("//script") == []
    assert "</pre><script>" in page.text_content()
    (logged,) = page.xpath("//section[h2='Other logged errors']//details[@class='fault']")
    assert "OSError: the cache is full" in logged.text_content()


def test_without_a_curve_of_causes_the_league_counts_buckets(tmp_path):
    for tool, bodies in (("a", ["red"]), ("b", ["red", "green"])):
        requests = [Request(n, "GET /pets", 200) for n in range(200)]
        requests += [Request(200, "GET /pets/1", 500, body) for body in bodies]
        write_run(tmp_path, requests, name=f"pets/{tool}/1")
    page = page_of(tmp_path / "results", tmp_path, "--definitions", "restgym")
    assert (bug_hunter(page, "REST League"), cells(page, "REST League by causes")) == ("b", [])
    assert "The scores count buckets" in page.text_content()
