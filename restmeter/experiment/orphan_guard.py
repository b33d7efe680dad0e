"""A script that runs its arguments, and ends them if the runner is killed.

The runner holds the other end of stdin, which the system closes however the runner ends.
"""

import os
import signal
import subprocess
import sys
import threading
import time

_GRACE_S = 15


def main(command: list[str]) -> int:
    """Run the command, and return its status as a shell would report it."""
    signal.signal(signal.SIGTERM, lambda *_: None)  # the group gets it, and the command decides
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    orphaned = threading.Event()
    threading.Thread(target=_end_group_when_runner_dies, args=(orphaned,), daemon=True).start()
    code = child.wait()
    if orphaned.is_set():
        os.killpg(0, signal.SIGKILL)
    return 128 - code if code < 0 else code


def _end_group_when_runner_dies(orphaned: threading.Event) -> None:
    os.read(0, 1)
    orphaned.set()
    os.killpg(0, signal.SIGTERM)
    time.sleep(_GRACE_S)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
