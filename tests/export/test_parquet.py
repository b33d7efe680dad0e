import duckdb
import pyarrow.parquet as pq
import pytest
from builders import write_run
from click.testing import CliRunner
from rival_tools import write_rivals

from restmeter import RestmeterError, Study, queries
from restmeter.commands.export import export


def test_every_view_reads_back_the_same(tree, tmp_path):
    args = [str(tree / "results"), "--to", "parquet", "-o", str(tmp_path)]
    assert CliRunner().invoke(export, args, catch_exceptions=False).exit_code == 0
    assert (tmp_path / "interactions/api=pets/tool=tool1").is_dir()
    with Study(tree / "results") as study, duckdb.connect() as reader:
        for view in queries.public_views():
            wanted = study.sql(f"from {view.name}")
            files = str(tmp_path / view.name.removeprefix("main.") / "**/*.parquet")
            found = reader.sql("from read_parquet(?)", params=[files]).pl().select(wanted.columns)
            assert sorted(map(repr, found.rows())) == sorted(map(repr, wanted.rows())), view.name


def test_hostile_names_stay_inside(tmp_path):
    run = write_run(tmp_path / "in")
    tool = "a=b'%2F\\*\n é"
    with Study(run, name=f"../{tool}/1") as study:
        study.export(to="parquet", out=tmp_path / "it's")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "it's"]
    (row,) = pq.read_table(tmp_path / "it's/runs").to_pylist()
    assert (row["api"], row["tool"]) == ("..", tool)


def test_nothing_is_overwritten(tree, tmp_path):
    (tmp_path / "runs").write_text("mine")
    for out in (tmp_path, tmp_path / "runs"):
        with pytest.raises(RestmeterError, match="not an empty folder"):
            Study(tree).export(to="parquet", out=out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_unknown_kind(tree, tmp_path):
    with pytest.raises(RestmeterError, match="Use parquet"):
        Study(tree).export(to="xls", out=tmp_path)


def test_causes_and_logged_errors(tmp_path):
    with Study(write_rivals(tmp_path)) as study:
        study.export(to="parquet", out=tmp_path / "out")
    causes = pq.read_table(tmp_path / "out/fault_causes/api=pets")
    assert sorted(causes["responses"].to_pylist()) == [1, 1, 1, 4]
    logged = pq.read_table(tmp_path / "out/logged_errors/api=pets/tool=deep")
    assert sorted(logged["status"].to_pylist()) == [200, 500, 500, 500]
