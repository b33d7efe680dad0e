import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from restmeter import Study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The real runs and public samples, which are kept outside the repository."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("needs the corpus and samples in ../shared")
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
