"""The script that answers one query of the SQL box, and then ends.

It is started ahead of time, and reads its task as one line of JSON. It writes the rows as an Arrow
stream, or else a message to standard error. Its parent ends it at the limits of time and memory.
"""

import json
import os
import sys
import threading
from typing import Any

import duckdb
import pyarrow as pa

_BATCH_ROWS = 1024
_CLOSED = {
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "threads": 2,
}


def answer(connection: duckdb.DuckDBPyConnection, task: dict[str, Any]) -> None:
    study = task["study"].replace("'", "''")
    connection.execute(f"attach '{study}' as study (read_only); use study")
    for name, value in task["variables"].items():
        connection.execute(f"set variable {name} = ?", [value])
    connection.execute(
        f"set memory_limit = '{task['memory_bytes']:d} bytes'; set enable_progress_bar = false; "
        "set enable_external_access = false; set lock_configuration = true"
    )
    statements = connection.extract_statements(task["query"])
    if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
        sys.exit(
            "Only one query at a time can be run here, and it can only read. "
            "Start with SELECT, and give a PIVOT its values with IN."
        )
    batches = connection.sql(task["query"]).to_arrow_reader(_BATCH_ROWS)
    wanted = task["most_rows"]
    with pa.ipc.new_stream(sys.stdout.buffer, batches.schema) as stream:
        for batch in batches:
            stream.write_batch(batch[:wanted])
            if (wanted := wanted - len(batch)) <= 0 or sys.stdout.tell() > task["result_bytes"]:
                break


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    with duckdb.connect(config=dict(_CLOSED)) as prepared:  # type: ignore[arg-type]
        if line := sys.stdin.buffer.readline():
            threading.Thread(target=_end_with_parent, daemon=True).start()
            try:
                answer(prepared, json.loads(line))
            except (duckdb.Error, pa.ArrowException, OSError) as error:
                sys.exit(str(error))
            sys.stdout.flush()
            os._exit(0)
