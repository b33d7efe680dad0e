"""Fixtures of one results tree, for comparing the ways to read and export it."""

import pytest
from builders import WORKED, WORKED_COVERAGE, Request, write_run

from restmeter import Study, queries


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """Six runs that all differ. One has a damaged dump, whose note names the file."""
    root = tmp_path_factory.mktemp("tree")
    for n in range(6):
        requests = WORKED + [Request(13 + i, f"GET /pets/{i}", 500, f"no {i}") for i in range(n)]
        folder = write_run(root, requests, WORKED_COVERAGE, f"pets/tool{n % 2}/{n}")
    min((folder / "code-coverage").iterdir()).write_text("GROUP,PACK")
    return root


@pytest.fixture(scope="session")
def views_of():
    """Every public view's rows, with the tree's place taken out of them."""

    def read(study, place):
        with study:
            assert study.errors == []
            return {
                view.name: sorted(
                    repr(row).replace(str(place), "")
                    for row in study.sql(f"from {view.name}").rows()
                )
                for view in queries.public_views()
            }

    return read


@pytest.fixture(scope="session")
def local_views(tree, views_of, tmp_path_factory):
    db = tmp_path_factory.mktemp("local") / "study.duckdb"
    return views_of(Study.ingest(tree / "results", db=db, jobs=1), tree)
