import threading
from concurrent.futures import wait
from contextlib import closing
from functools import partial

import pyarrow as pa
import pytest

from restmeter.store import write_behind
from restmeter.store.database import Database

NOTE = "notes", pa.table({"code": ["a"], "message": ["b"]})


def test_no_part_outlasts_the_rollback_though_ctrl_c_comes_twice(monkeypatch):
    began, may_end, waits = threading.Event(), threading.Event(), []

    def parts():
        yield from [NOTE] * 8
        began.wait()
        raise KeyboardInterrupt

    def interrupted_once(running):
        waits.append(len(running))
        if len(waits) == 1:
            raise KeyboardInterrupt
        may_end.set()
        wait(running)

    with closing(Database()) as database:
        database.create()
        insert, inserted = database.insert, []

        def slow_insert(*arguments, **constants):
            began.set()
            may_end.wait()
            inserted.append(insert(*arguments, **constants))

        monkeypatch.setattr(database, "insert", slow_insert)
        monkeypatch.setattr(write_behind, "wait", interrupted_once)
        with pytest.raises(KeyboardInterrupt), database.transaction():
            write_behind.write_behind(parts(), partial(database.insert, run_id=1))
        assert (waits, len(inserted)) == ([1, 1], 1)
        assert database.value("select count(*) from _store.notes") == 0


def test_our_memory_limit_gives_way_to_a_table_that_is_made_for_a_view():
    with closing(Database()) as database:
        database.keep_lean(8 << 20)
        database.execute("create table t as select len(list(range)) as n from range(2_000_000)")
        assert database.value("from t") == 2_000_000
        assert database.value("select current_setting('memory_limit')") != "8.0 MiB"
