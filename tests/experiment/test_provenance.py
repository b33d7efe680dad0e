"""What a run and a results folder keep of the files and the commands of plain programs."""

from dataclasses import replace

import pytest
from attempts import API, attempt_of

from restmeter.experiment.builds import Build, files_read_by
from restmeter.experiment.definition import Tool
from restmeter.experiment.experiment_record import write_record
from restmeter.experiment.provenance import ProvenanceCollector
from restmeter.ingest.experiment_record import read_record


@pytest.fixture
def attempt(write, tmp_path):
    for name in ("helper.py", "unused.py", "conf/shop.toml", "conf/blog.toml", "out.log"):
        write("", name)
    for name in ("classes/A.class", "classes/app.properties", "classes/node_modules/a.js"):
        write("", name)
    write("import helper", "fuzz.py")
    command = ("./fuzz.py", "--config=conf/${API}.toml", "--log", "out.log", "--token", "hunter2")
    api = replace(API, command=("./api", "-cp", "classes"), folder=tmp_path)
    return attempt_of(tmp_path, api, Tool("fuzz", command=command, folder=tmp_path))


def collected(attempt, meanwhile=lambda: None):
    collector = ProvenanceCollector(attempt)
    for program in (attempt.api, attempt.tool):
        collector.note_program(program, list(program.command), list(program.command), None)
    meanwhile()
    collector.note_tool_end()
    return collector.facts


def test_a_plain_command_has_its_files_hashed_no_limits_and_no_secret(attempt):
    facts = collected(attempt)
    assert list(facts["api"]["files"]) == ["classes"]
    assert list(facts["tool"]["files"]) == ["conf/shop.toml", "fuzz.py", "helper.py", "out.log"]
    assert (facts["tool"]["limits"]["cpus"], facts["tool"]["limits"]["memory_gb"]) == (None, None)
    assert "hunter2" not in str(facts)


def test_code_that_changes_during_a_run_is_named_and_other_files_are_its_output(attempt, write):
    facts = collected(attempt, lambda: [write("more", name) for name in ("helper.py", "out.log")])
    assert facts["changed_during_run"] == ["helper.py"]
    assert "out.log" not in facts["tool"]["files"]


def test_the_record_has_the_files_of_every_pair(attempt, tmp_path):
    apis = (attempt.api, replace(attempt.api, name="blog"))
    attempt.experiment.results.mkdir()
    write_record(replace(attempt.experiment, apis=apis))
    found = {str(path.relative_to(tmp_path)) for path in read_record(tmp_path / "results").files}
    assert found == {
        *("fuzz.py", "helper.py", "out.log", "conf/shop.toml", "conf/blog.toml"),
        *("classes/A.class", "classes/app.properties"),
    }


@pytest.mark.parametrize(
    "text", ["COPY src/**.py /", 'ARG MAIN="a.py"\nCOPY src/${MAIN} /', 'COPY ["src/a.py", "/"]']
)
def test_the_files_that_a_dockerfile_copies(write, tmp_path, text):
    wanted, dockerfile = write("", "src/a.py"), write(f"FROM scratch\n{text}\n", "Dockerfile")
    write("", "src/b.txt")
    build = Build("", dockerfile, tmp_path)
    assert files_read_by(build, tmp_path / "results") == [dockerfile, wanted]
