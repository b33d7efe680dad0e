import shutil
import zipfile
from contextlib import closing

import pytest
import tiny_jvm
from builders import restmeter, snapshot
from tiny_jvm import content, covered

from restmeter.proxy_addons.coverage.code_filter import CodeFilter
from restmeter.proxy_addons.coverage.jvm import renderer
from restmeter.proxy_addons.coverage.jvm.classes import Classes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def compiled(tmp_path_factory):
    """The renderer as an image holds it, compiled beforehand."""
    folder = tmp_path_factory.mktemp("compiled")
    renderer.compile_renderer(folder, tiny_jvm.jars()[1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(renderer, "_SOURCE", folder / "Renderer.java")
        yield


@pytest.fixture
def run(tmp_path, dumps):
    folder = tmp_path / "results/shop/fuzzer/1/code-coverage"
    folder.mkdir(parents=True)
    (folder / "jacoco_1.exec").write_bytes(dumps[0])
    (folder / "jacoco_2.exec").write_bytes(dumps[1] + dumps[0])  # as the CLI appends
    return folder


@pytest.fixture(scope="module")
def expected(tmp_path_factory, dumps, classes):
    folder = tmp_path_factory.mktemp("expected")
    (folder / "both.exec").write_bytes(dumps[1] + dumps[0])
    return content(tiny_jvm.cli_report(folder / "both.exec", classes, folder / "cli.xml"))


def test_only_missing_reports_are_made(run, classes, expected, tmp_path):
    (run / "jacoco_0.exec").write_bytes(b"")
    (run / "jacoco_0.xml").write_text("kept")
    result = restmeter("render", tmp_path / "results", "--classes", classes)
    assert result.stdout == "Reports: 2 written, 1 already there, 0 failed.\n"
    assert content(run / "jacoco_2.xml.gz") == expected
    assert covered(run / "jacoco_2.xml.gz") - covered(run / "jacoco_1.xml.gz") == {12}
    before = snapshot(tmp_path)
    assert restmeter("render", run, "--classes", classes).exit_code == 0
    assert snapshot(tmp_path) == before


def test_broken_dumps_get_no_report_and_stop_nothing(run, classes, dumps, tmp_path):
    for number, data in enumerate([b"", dumps[0][:-1], b"text"], 3):
        (run / f"jacoco_{number}.exec").write_bytes(data)
    before = snapshot(run)
    result = restmeter("render", run.parent, "--classes", classes, "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert "jacoco_3.exec: it is empty" in result.stderr
    assert "jacoco_4.exec: it is cut short" in result.stderr
    made = sorted(path.name for path in (tmp_path / "out/code-coverage").iterdir())
    assert made == ["jacoco_1.xml.gz", "jacoco_2.xml.gz"]
    assert snapshot(run) == before


@pytest.mark.parametrize("form", ["fat jar", "war", "unpacked", "multi-release", "folder of jars"])
def test_packaged_classes_give_the_same_report(run, classes, other_build, expected, tmp_path, form):
    root = {"fat jar": "BOOT-INF/classes/", "war": "WEB-INF/classes/"}
    root = {**root, "unpacked": root["fat jar"]}.get(form, "")
    given = jar = tmp_path / "lïb/app.jar"
    jar.parent.mkdir()
    jar.write_bytes(b"#!/bin/sh\n" if form == "fat jar" else b"")  # a launch script
    with zipfile.ZipFile(jar, "a") as archive:
        for path in classes.rglob("*.class"):
            name = f"{root}shop/{path.name}"
            if form == "multi-release" and path.stem == "Till":
                archive.write(other_build / name, name)
                name = f"META-INF/versions/11/{name}"
            archive.write(path, name)
        if root:
            archive.write(renderer._SOURCE.with_suffix(".class"), "loader/Launcher.class")
            archive.write(tiny_jvm.jars()[0], root.replace("classes", "lib") + "library.jar")
    if form == "unpacked":
        shutil.unpack_archive(jar, given := tmp_path / "unpacked", "zip")
    given = jar.parent if form == "folder of jars" else given
    assert restmeter("render", run, "--classes", given).exit_code == 0
    assert content(run / "jacoco_2.xml.gz") == expected


def test_another_apis_classes_make_no_reports(run, classes):
    result = restmeter("render", run, "--classes", classes / "shop/Shelf.class")
    assert result.exit_code == 2
    assert "none of them ran" in result.stderr
    assert {path.suffix for path in run.iterdir()} == {".exec"}


def test_another_build_is_named(run, other_build):
    (run / "dumps.jsonl").touch()
    assert "shop.Till" in restmeter("render", run, "--classes", other_build).stderr
    assert "class-mismatch" in (run / "dumps.jsonl").read_text()


def test_bad_input_names_the_cause(run, classes, tmp_path, monkeypatch):
    def error(*arguments):
        result = restmeter("render", *arguments)
        assert result.exit_code == 2
        return result.stderr

    assert "holds no .exec files" in error(classes, "--classes", classes)
    assert "holds no class files" in error(run, "--classes", run)
    assert "not a readable jar" in error(run, "--classes", run / "jacoco_1.exec")
    assert "another jar" in error(run, "--classes", classes, "--jacoco-cli", tiny_jvm.jars()[0])
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert "no java" in error(run, "--classes", classes)


def test_a_killed_jvm_is_started_again(run, classes, expected):
    with closing(
        renderer.Renderer(Classes([classes], CodeFilter()), tiny_jvm.jars()[1])
    ) as reports:
        reports.render(run / "jacoco_1.exec", run / "1.xml.gz")
        reports._process.kill()
        reports._process.wait()
        reports.render(run / "jacoco_2.exec", run / "2.xml.gz")
    assert content(run / "2.xml.gz") == expected
