from types import SimpleNamespace

import pytest
from rival_tools import write_rivals

from restmeter.experiment import ledger
from restmeter.experiment.status_table import StatusTable


@pytest.mark.parametrize(
    ("tool", "counts"), [("deep", ["6", "2", "3", "1"]), ("noisy", ["6", "1", "~2", "4"])]
)
def test_causes_come_before_buckets_and_estimates_are_marked(tmp_path, monkeypatch, tool, counts):
    monkeypatch.setattr(ledger, "study_options", lambda *_: {})
    job = SimpleNamespace(
        name=tool,
        phase="testing",
        began=0,
        wanted=SimpleNamespace(pair=("pets", tool)),
        attempt=SimpleNamespace(api=None, folder=write_rivals(tmp_path) / "pets" / tool / "1"),
    )
    status = StatusTable(
        SimpleNamespace(
            experiment=None, jobs=[job], done=0, total=1, given_up=[], seconds_left=lambda: 1
        )
    )
    status.count(job)
    columns = status.table().columns[4:]
    assert [column.header for column in columns] == ["requests", "operations", "causes", "buckets"]
    assert [str(next(column.cells)) for column in columns] == counts
