import gc
import os
import tarfile

import needs
import pytest
from hypothesis import settings
from places import SHARED

from restmeter import Study
from restmeter.formats.garbage import collect_rarely

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

pytest_plugins = ["browser_fixtures", "jvm_fixtures", "tree_fixtures"]


def pytest_collection_finish():
    """Thousands of collected tests would be searched for garbage over and over."""
    gc.freeze()
    collect_rarely()


@pytest.fixture(scope="session")
def shared():
    """The real runs and public samples, which are kept outside the repository."""
    if os.environ.get("RESTMETER_TESTS_WITHOUT_SHARED"):
        pytest.skip("runs without ../shared")
    for part in ("corpus", "samples"):
        if not (SHARED / part).is_dir():
            needs.missing(f"needs ../shared/{part}")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    """The unpacked runs: `results/`, `apis/`, `expected/` and `processed/`."""
    folder = tmp_path_factory.mktemp("corpus")
    with tarfile.open(shared / "corpus/runs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def corpus_study(corpus, tmp_path_factory):
    """The corpus as a study file. Open it only to read."""
    path = tmp_path_factory.mktemp("corpus-study") / "corpus.duckdb"
    Study.ingest(corpus / "results", db=path).close()
    return path


@pytest.fixture
def write(tmp_path):
    def write(text, name="api.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write
