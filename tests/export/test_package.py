"""A replication package is whole, holds nothing else, and gives its tables again."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import needs
import pytest
from builders import Request, restmeter, rows, write_run
from provenance_runs import write_made_run

from restmeter import Study
from restmeter.export.package import experiment_files

EXPERIMENT = """
[apis.pets]
command = ["java", "-jar", "pets.jar"]
auth = "auth.yaml"

[tools.a]
command = ["tools/fuzz.py"]
env = { LLM_KEY = "hunter2" }
"""


def write_experiment(root, *more_files, **changes):
    """An experiment of two tools, whose runs recorded the hash of pets.jar."""
    texts = {
        "experiment.toml": EXPERIMENT,
        "pets.jar": "jar",
        "tools/fuzz.py": "",
        "auth.yaml": "pw",
    }
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    hashes = {"pets.jar": "sha256:" + hashlib.sha256(b"jar").hexdigest()}
    for name in ("pets/a/1", "pets/b/1"):
        write_made_run(root, name, {"api/files": hashes})
    files = ["../experiment.toml", "../pets.jar", "../tools", *more_files]
    record = {"format": 1, "source": "../experiment.toml", "skip": [], "files": files}
    record |= {"secret_files": ["../auth.yaml"], **changes}
    (root / "results/experiment.json").write_text(json.dumps(record))
    return root / "results"


def chosen_of(results):
    with Study(results) as study:
        return study._ask(experiment_files.choose), " ".join(study.warnings)


def tables_in(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.tex")}


@pytest.mark.slow
def test_an_unpacked_package_gives_the_same_tables_without_the_original(tmp_path):
    results = write_experiment(root := tmp_path / "original", skip=[["shop", "b"]])
    write_made_run(root, "shop/a/1", requests=[Request(0, "GET /v2/pets", 200)])
    write_made_run(root, "pets/other/1")
    write_run(root, [Request(n, "GET /pets", None) for n in range(5)], name="pets/a/dead")
    (config := root / "mine.toml").write_text(
        'budget = "10s"\n[api.shop]\nbase_path = "/v2"\n'
        '[check]\ngrace = "5s"\nmax_unanswered_share = 1\n[check.severity]\nshort-run = "off"\n'
    )
    options = ["--config", config, "--tool", "a", "--tool", "b", "--baseline", "b"]
    restmeter("report", results, "-o", root / "r.html", "--figures", root / "paper", *options)
    original = tables_in(root / "paper")
    result = restmeter("export", results, "--to", "package", "-o", tmp_path / "p.zip", *options)
    assert result.exit_code == 0, result.stderr
    assert "restmeter anonymize" in result.stderr
    shutil.rmtree(root)

    shutil.unpack_archive(tmp_path / "p.zip", tmp_path / "new")
    package = tmp_path / "new/p"
    subprocess.run([needs.program("sha256sum"), "-c", "SHA256SUMS"], cwd=package, check=True)
    listed = (package / "SHA256SUMS").read_text().splitlines()
    assert len(listed) == sum(path.is_file() for path in package.rglob("*")) - 1
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    rebuild = [needs.program("sh"), package / "rebuild.sh"]
    subprocess.run(rebuild, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    assert "leaderboard-rest-league.tex" in original
    assert tables_in(package / "rebuilt") == tables_in(package / "paper") == original

    query = "select tool, max(request_body) as body from interactions group by all order by all"
    assert rows("sql", package / "study.duckdb", query) == [
        {"tool": tool, "body": '{"name": "Rex"}'} for tool in "ab"
    ]
    assert (package / "experiment/tools/fuzz.py").is_file()
    assert not (package / "experiment/auth.yaml").exists()
    assert "auth.yaml: it holds credentials" in (package / "README.md").read_text()


def test_a_study_without_an_experiment_or_bodies_says_so(tmp_path):
    run = write_run(tmp_path, [Request(0, "GET /pets", 404)])
    db, package = tmp_path / "study.duckdb", tmp_path / "package"
    Study.ingest(run, db=db, bodies=False, definitions="restgym").close()
    with Study(db) as study:
        study.export(to="package", out=package)
        said = " ".join(study.warnings)
    assert "holds no experiment" in said
    assert "no bodies for 1 of 1 run" in said
    assert "holds no experiment" in (package / "README.md").read_text()
    assert "--definitions=restgym" in (package / "rebuild.sh").read_text()


def test_edited_files_and_env_values_get_a_warning(tmp_path):
    results = write_experiment(tmp_path)
    assert chosen_of(results)[0].changed == []
    (tmp_path / "pets.jar").write_text("another jar")
    chosen, said = chosen_of(results / "pets/a")
    assert list(chosen.packed) == ["experiment.toml", "pets.jar", "tools/fuzz.py"]
    assert "packed as they are now: pets.jar." in said
    assert "see that they may be shared: tools/fuzz.py." in said
    assert "`env` values for tools.a" in said
    assert "hunter2" not in said


def test_what_may_hold_credentials_is_left_out_or_named(tmp_path):
    names = ["token.txt", "client.key", "words.txt", "auth.py"]
    results = write_experiment(tmp_path, *(f"../{name}" for name in names))
    for name in names:
        (tmp_path / name).write_text("")
    hashes = dict.fromkeys([*names, "tools/fuzz.py"], "sha256:" + hashlib.sha256(b"").hexdigest())
    write_made_run(tmp_path, "pets/c/1", {"tool/files": hashes})
    (tmp_path / "experiment.toml").write_text(f'{EXPERIMENT}api_args.pets = "-a ann:hunter2"')
    chosen, said = chosen_of(results)
    assert chosen.packed.keys() & names == {"words.txt", "auth.py"}
    assert "its name suggests credentials: token.txt, client.key." in said
    assert "see that they may be shared: words.txt." in said
    assert "credentials in the arguments of tools.a" in said


def test_a_folder_of_code_is_checked_as_a_whole(tmp_path):
    results = write_experiment(tmp_path)
    listing = f"fuzz.py {hashlib.sha256(b'').hexdigest()}\n"
    hashes = {"tools": "sha256:" + hashlib.sha256(listing.encode()).hexdigest()}
    write_made_run(tmp_path, "pets/c/1", {"api/files": {}, "tool/files": hashes})
    chosen, said = chosen_of(results)
    assert (chosen.changed, "may be shared" in said) == ([], False)
    (tmp_path / "tools/fuzz.py").write_text("edited")
    assert chosen_of(results)[0].changed == ["tools"]


def test_a_record_brings_in_no_other_file(tmp_path):
    (private := tmp_path / "private.txt").write_text("mine")
    named = (str(private), "../..", "../.env", "../auth.yaml", "../gone", "../twin")
    results = write_experiment(root := tmp_path / "theirs", *named, secret_files=[])
    (root / ".env").write_text("KEY=1")
    (root / "tools/link").symlink_to(private)
    (root / "tools/folder").symlink_to(tmp_path)
    (root / "twin").hardlink_to(root / "auth.yaml")
    chosen, said = chosen_of(results)
    assert list(chosen.packed) == ["experiment.toml", "pets.jar", "tools/fuzz.py"]
    assert "outside the experiment's folder: tools/folder, tools/link, ../private.txt, ..." in said
    assert chosen.left_out["twin"] == "it holds credentials"


@pytest.mark.parametrize("source", ["../..", "../../private.toml", "../gone.toml"])
def test_a_source_that_is_no_experiment_brings_in_nothing(tmp_path, source):
    (tmp_path / "private.toml").write_text("token = 1")
    chosen, said = chosen_of(write_experiment(tmp_path / "theirs", source=source))
    assert (chosen.packed, "is gone or is no experiment" in said) == ({}, True)


def test_a_checkout_keeps_its_layout(tmp_path):
    chosen, _ = chosen_of(write_experiment(tmp_path, source="..", files=["../apis", "../tools"]))
    assert chosen.start == "."
    assert list(chosen.packed) == ["apis/pets/specifications/pets-openapi.json", "tools/fuzz.py"]


def test_only_a_package_takes_the_options_of_the_league(tmp_path):
    options = ["--to", "har", "-o", tmp_path / "out", "--missing", "skip"]
    result = restmeter("export", write_run(tmp_path), *options)
    assert (result.exit_code, "are for --to package" in result.stderr) == (2, True)
