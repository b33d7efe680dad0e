import pytest
from builders import Request, dump_path, write_run
from coverage_reports import jacoco
from pages import MARKUP, serving
from rival_tools import write_rivals

SPECIFICATION = {
    "openapi": "3.0.3",
    "info": {"title": MARKUP},
    "paths": {"/carts": {"get": {"responses": {"200": {"description": ""}}}, "post": {}}},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The rivals on `pets`, and on `shop` two runs with lines, findings and markup everywhere."""
    root = tmp_path_factory.mktemp("served")
    results = write_rivals(root)
    requests = [
        Request(
            0, "GET /carts", 200, "[]", request_headers="Authorization: Bearer s3cr3t-t0ken\r\n"
        ),
        Request(6, "GET /carts", 418, MARKUP, f"X-Odd: {MARKUP}\r\n"),
        Request(7, "POST /carts", 500, MARKUP, request_body=MARKUP),
        Request(8, f"GET /{MARKUP}", 404, b"\xff\x00"),
        Request(9, "=1+1 /=1+1", 404),
        *[Request(11, "GET /carts", 418)] * 120,
    ]
    for tool, last in (("deep", {1: 0, 2: 1, 7: 0}), ("<img src=x.png>&a=#b", {1: 0, 3: 0})):
        folder = write_run(root, requests, name=f"shop/{tool}/1", spec=SPECIFICATION)
        (folder / "code-coverage").mkdir()
        for second, lines in {-1: {}, 5: {1: 0}, 12: last}.items():
            dump_path(folder, second, "xml").write_text(jacoco(lines))
    (root / "src/shop").mkdir(parents=True)
    (root / "src/shop/Cart.java").write_text("".join(f"line {n} {MARKUP}\n" for n in range(1, 10)))
    with serving(results, code=[root / "src"]) as served:
        served.root = root
        yield served
