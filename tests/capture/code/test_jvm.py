"""Which classes of a fat jar count, and the Spring example request by request."""

import io
import logging
import shlex
import zipfile

import pytest
import spring_example
from builders import restmeter, rows
from measured_runs import (
    assert_exact_to_the_request,
    covered_lines,
    final_counts,
    line_of,
    recorded,
)
from proxy_harness import wait_for
from tiny_jvm import free_port

from restmeter.proxy_addons.coverage.code_filter import CodeFilter
from restmeter.proxy_addons.coverage.jvm.classes import Classes


def archive(entries):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        for name, content in entries.items():
            file.writestr(name, content)
    return data.getvalue()


def pom(group, version="1.0"):
    return {f"META-INF/maven/{group}/a/pom.properties": f"version={version}\n"} if group else {}


def fat_jar(folder, own_class, about, jar, inner_class, inner_group=None):
    inner = archive({f"{inner_class}.class": "", **pom(inner_group)})
    entries = {f"BOOT-INF/classes/{own_class}.class": "", f"BOOT-INF/lib/{jar}": inner}
    (path := folder / "api.jar").write_bytes(
        archive({"boot/Launcher.class": "", **entries, **about})
    )
    return path


LAYERS = '- "dependencies":\n  - "BOOT-INF/lib/"\n- "application":\n  - "BOOT-INF/lib/x-7.jar"\n'
GRADLE = {"META-INF/MANIFEST.MF": "Implementation-Version: 2.0\r\n"}
CLINIC = "org/springframework/samples/petclinic/App", pom("org.springframework.samples", "3.4")


@pytest.mark.parametrize(
    ("own_class", "about", "jar", "inner_class", "group", "counts"),
    [
        ("market/rest/App", pom("ru.market"), "core-1.0.jar", "logic/Cart", "ru.market", True),
        ("market/rest/App", {}, "core-1.0.jar", "market/domain/Cart", None, True),
        ("com/shop/web/App", GRADLE, "core-2.0-plain.jar", "com/shop/core/Cart", None, True),
        ("com/shop/web/App", GRADLE, "core.jar", "com/shop/core/Cart", None, True),
        ("com/shop/App", pom("com.shop"), "core-0.9-SNAPSHOT.jar", "com/shop/Cart", None, True),
        ("com/shop/App", {"BOOT-INF/layers.idx": LAYERS}, "x-7.jar", "other/Cart", None, True),
        ("com/shop/App", {"BOOT-INF/layers.idx": LAYERS}, "y-7.jar", "other/Cart", None, False),
        ("com/shop/App", {}, "guava-33.jar", "com/google/Lists", "com.google", False),
        ("io/swagger/App", pom("io.swagger"), "m-1.5.jar", "io/swagger/M", "io.swagger", False),
        (*CLINIC, "spring-boot-3.4.jar", "org/springframework/boot/Start", None, False),
    ],
)
def test_a_projects_own_inner_jars_count(
    tmp_path, own_class, about, jar, inner_class, group, counts
):
    path = fat_jar(tmp_path, own_class, about, jar, inner_class, group)
    assert Classes([path], CodeFilter()).names == {own_class, *[inner_class] * counts}
    overruled = CodeFilter(exclude=["*.jar"]) if counts else CodeFilter(include=[jar])
    assert Classes([path], overruled).names == {own_class, *[inner_class] * (not counts)}


def test_it_says_which_jars_count_and_which_do_not(tmp_path, caplog):
    path = fat_jar(
        tmp_path, "com/shop/App", pom("com.shop"), "kit-3.jar", "com/shop/Kit", "com.shop"
    )
    with caplog.at_level(logging.INFO, "restmeter"):
        Classes([path], CodeFilter(exclude=["typo.jar"])).announce()
    assert f"1 in {path}." in caplog.text
    assert "the related kit-3.jar. To count one: --code-include kit-3.jar" in caplog.text
    assert "typo.jar matches none" in caplog.text


@pytest.mark.slow
def test_the_logic_in_an_inner_jar_is_in_the_total(tmp_path):
    """The example's classes move into a module, as in a project of several."""
    jar, port = spring_example.build_jar(), free_port()
    with zipfile.ZipFile(jar) as whole, zipfile.ZipFile(tmp_path / "split.jar", "w") as split:
        moved = [name for name in whole.namelist() if "example/library/Books" in name]
        module = {name.removeprefix("BOOT-INF/classes/"): whole.read(name) for name in moved}
        folders = dict.fromkeys(["example/", "example/library/"], "")
        split.writestr("BOOT-INF/lib/books.jar", archive(folders | module))
        for entry in whole.infolist():
            if entry.filename not in moved:
                split.writestr(entry, whole.read(entry))
    start = shlex.join(spring_example.command(port, "split.jar"))
    # The second JVM runs while the API's does, and inherits the agent.
    script = f"(until [ -e go ]; do sleep 0.1; done; java -version; echo $? >done) & exec {start}"
    with recorded(tmp_path, port, ["--classes", "split.jar"], ["sh", "-c", script]) as api:
        (tmp_path / "go").touch()
        assert api.call("GET /books")[0] == 200
        wait_for(lambda: (tmp_path / "done").exists() and (tmp_path / "done").read_text())
    assert (tmp_path / "done").read_text() == "0\n"
    assert f"{len(moved)} in books.jar" in api.said
    assert (
        "example/library/Books.java",
        spring_example.bug_line("unknown-sort")[1],
    ) in covered_lines(api.out)
    assert rows("check", api.out) == []

    (dump,) = sorted(api.out.glob("code-coverage/*.exec"))[-1:]
    assert restmeter("render", dump, "--classes", jar, "-o", tmp_path / "whole").exit_code == 0
    assert final_counts(api.out, "--coverage", tmp_path / "whole") == final_counts(api.out)


@pytest.mark.slow
def test_the_spring_example_by_request(tmp_path):
    jar, port = spring_example.build_jar(), free_port()
    options = ["--classes", jar, "--per-request", "--code-exclude", "example.library.Quotes.java"]
    with recorded(tmp_path, port, options, spring_example.command(port)) as api:
        for line in ("/books", "/books?format=EBOOK", "/books/1", "/books/99", "/branches") * 2:
            api.call(f"GET {line}")
    assert "It leaves out 1 source file" in api.said
    assert_exact_to_the_request(api.out)
    assert not any("Quotes" in file for file, _ in covered_lines(api.out))
    source = next(spring_example.FOLDER.glob("src/**/Books.java"))
    place = f"Books.java:{line_of(source, 'WHERE format')}"
    (found,) = rows("code-coverage", api.out, "--line", place)
    assert (found["seq"], found["path"], found["requests"]) == (2, "/books?format=EBOOK", 2)
    branching = line_of(source, "format == null) {")
    query = f"from covered_branches where line = {branching} and file like '%Books%'"
    assert sorted(row["first_covered_seq"] for row in rows("sql", api.out, query)) == [1, 2]
