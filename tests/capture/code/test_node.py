"""`record --code` on Node.js APIs, against c8's own figures."""

import json
import os
import random
import signal
import subprocess

import pytest
from builders import rows
from foreign_apis import installed
from measured_runs import (
    assert_exact_to_the_request,
    covered_lines,
    final_counts,
    line_of,
    lines_by_request,
    recorded,
    run_in,
)
from tiny_jvm import free_port

pytestmark = pytest.mark.slow

SERVER = """\
import { createServer } from "http";
import { price, Size } from "./prices";

// A comment with a wide character, 🛒, which V8 counts as two.
createServer(async (request, response) => {
  const [, size, count] = request.url!.split("/");
  await new Promise((resolve) => setImmediate(resolve));
  response.end(size === "pid" ? String(process.pid) : String(price(size as Size, Number(count))));
}).listen(Number(process.argv[2]), "127.0.0.1");
"""
PRICES = """\
export type Size = "small" | "large";

interface Offer {
  from: number;
}

const offer: Offer = { from: 10 };

export function price(size: Size, count: number): number {
  if (count >= offer.from) {
    return discounted(count);
  }
  /* c8 ignore next */
  if (count < 0) throw new Error("negative");
  return size === "small" ? count : count * 2;
}

function discounted(count: number): number {
  const share = 0.9;
  return count * share;
}

export function unused(): string {
  return "never";
}
"""
REQUESTS = [
    ["GET /posts"],
    ["GET /posts/1"],
    ["GET /posts/99"],
    ["POST /posts", {"likes": 1}],
    ["GET /posts?_sort=id&_page=1&likes_gte=1"],
    ["GET /posts/1/comments"],
    ["GET /posts?_embed=comments&q=x"],
    ["GET /posts?_start=0&_limit=1&title_like=x&id_ne=7"],
    ["GET /comments?_expand=post"],
    ["PATCH /profile", {"a": 1}],
    ["PUT /posts/1", {"title": "x"}],
    ["GET /db"],
]


def c8_counts(folder, port, command, traffic, *options):
    """What c8 gives for the same command and traffic, from one reading at the end."""
    (folder / "exit.cjs").write_text('process.on("SIGTERM", () => process.exit());')
    variables = [f"NODE_V8_COVERAGE={folder}/v8", f"NODE_OPTIONS=-r {folder}/exit.cjs"]
    with recorded(folder, port, [], ["env", *variables, *command], "theirs") as api:
        traffic(api)
    report = ["report", "--temp-directory", "v8", "-r", "json-summary", "-o", ".c8", *options]
    subprocess.run([installed.node_modules() / ".bin/c8", *report], cwd=folder, check=True)
    total = json.loads((folder / ".c8/coverage-summary.json").read_text())["total"]
    kinds = ("lines", "branches", "functions")
    return [total[kind][part] for kind in kinds for part in ("covered", "total")]


def test_json_server_sampled_and_by_request(tmp_path):
    def traffic(api):
        for request in random.Random(1).choices(REQUESTS, k=60):
            assert api.call(*request)[0] < 500

    command, source = installed.json_server(tmp_path, port := free_port())
    theirs = c8_counts(tmp_path, port, command, traffic, "--all", "--include", "server/lib/**")
    for name, mode in (("sampled", ["--interval", "0.1s"]), ("exact", ["--per-request"])):
        with recorded(tmp_path, port, ["--code", source, *mode], command, name) as api:
            traffic(api)
        assert final_counts(api.out) == theirs
        assert rows("check", api.out) == []
    assert_exact_to_the_request(api.out)
    assert covered_lines(api.out) == covered_lines(tmp_path / "sampled")
    samples = rows("sql", tmp_path / "sampled", "from coverage_samples")
    assert {sample["branches_total"] for sample in samples} == {theirs[3]}


@pytest.fixture
def typescript(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/server.ts").write_text(SERVER)
    (tmp_path / "src/prices.ts").write_text(PRICES)
    (tmp_path / "src/never.ts").write_text("export const a: number = 1;\nexport const b = 2;\n")
    (tmp_path / "src/prices.test.ts").write_text("export {};\n")
    return tmp_path


def compile_typescript(folder, *options):
    command = [installed.node_modules() / ".bin/tsc", "--noCheck", "--outDir", "dist", *options]
    command += ["--target", "es2020", "--module", "commonjs", *folder.glob("src/*.ts")]
    subprocess.run(command, cwd=folder, check=True)


def small_traffic(api):
    assert [api.call(f"GET /small/{count}")[1] for count in (1, 10, 2)] == ["1", "9", "2"]


@pytest.mark.parametrize(
    ("build", "code"), [("--sourceMap", "src"), ("--inlineSourceMap", "dist"), (None, ".")]
)
def test_typescript_is_reported_by_its_own_lines(typescript, build, code):
    port, prices = free_port(), typescript / "src/prices.ts"
    command = [installed.node_modules() / ".bin/tsx", "src/server.ts", port]
    if build:
        compile_typescript(typescript, build)
        command = ["node", "dist/server.js", port]
    with recorded(typescript, port, ["--code", code, "--per-request"], command) as api:
        small_traffic(api)
    assert "counts 3 JavaScript and TypeScript files: 3 in src." in api.said
    lines = lines_by_request(api.out)
    discount, never = (("src/prices.ts", line_of(prices, text)) for text in ("0.9", '"never"'))
    assert [seq for seq in lines if discount in lines[seq]] == [2]
    assert never not in covered_lines(api.out)
    assert_exact_to_the_request(api.out)
    loaded = final_counts(api.out, "--code-exclude", "never.ts")
    assert loaded == c8_counts(typescript, port, command, small_traffic, "--exclude", "*.cjs")
    assert final_counts(api.out)[:2] == [loaded[0], loaded[1] + 2]


def test_typescript_without_source_maps_is_said_at_the_start(typescript):
    compile_typescript(typescript)
    command = ["node", "dist/server.js", port := free_port()]
    with recorded(typescript, port, ["--code", "."], command) as api:
        assert "Build with source maps" in api.said


def test_a_restart_and_a_short_script_both_count(typescript):
    compile_typescript(typescript, "--sourceMap")
    start = f"node dist/server.js {(port := free_port())}"
    command = ["sh", "-c", f"node dist/never.js; {start}; exec {start}"]
    with recorded(typescript, port, ["--code", "src", "--interval", "0.1s"], command) as api:
        api.call("GET /small/10")
        first = int(api.call("GET /pid")[1])
        api.await_sample(2)
        os.kill(first, signal.SIGKILL)
        while api.call("GET /small/1")[0] != 200:
            pass
    prices = typescript / "src/prices.ts"
    expected = {("src/prices.ts", line_of(prices, text)) for text in ("0.9", "count * 2")}
    assert expected | {("src/never.ts", 2)} <= covered_lines(api.out)


def test_a_command_that_drops_the_agent_is_refused(typescript):
    compile_typescript(typescript, "--sourceMap")
    command = ["env", "NODE_OPTIONS=", "node", "dist/server.js", port := free_port()]
    target = ["--target", f"http://127.0.0.1:{port}", "--listen", "127.0.0.1:0"]
    result = run_in(typescript, "record", *target, "--code", "src", "--", *command)
    assert (result.returncode, "keeps NODE_OPTIONS" in result.stderr) == (2, True)
