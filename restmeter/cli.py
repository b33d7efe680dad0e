"""The `restmeter` command group. The commands live in `restmeter.commands`, one module per area."""

import gc
import logging
import os
import signal
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from restmeter.errors import RestmeterError, explaining_lack_of_memory
from restmeter.formats.garbage import collect_rarely
from restmeter.formats.scratch import delete_open_folders
from restmeter.output import printable, progress

# Each command's module, in the order of the help page. A module is imported when it is needed.
COMMANDS = {
    "demo": "demo",
    "record": "record",
    "addon-path": "addon_path",
    "attach": "attach",
    "render": "render",
    "ingest": "ingest",
    "metrics": "measure",
    "operations": "measure",
    "faults": "faults",
    "curves": "measure",
    "code-coverage": "code_coverage",
    "spec-coverage": "spec_coverage",
    "conformance": "conformance",
    "check": "check",
    "sql": "measure",
    "compare": "compare",
    "league": "compare",
    "report": "report",
    "serve": "serve",
    "gate": "gate",
    "export": "export",
    "init": "init",
    "run": "run",
    "anonymize": "anonymize",
    "scenarios": "scenarios",
    "generate": "generate",
    "replay": "replay",
}
# These may last for days, and pass their environment on to the user's programs.
_HOSTING_COMMANDS = {"record", "replay", "run", "serve"}


class _Messages(logging.Handler):
    """The library's progress, warnings and errors, on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.title()}: " if record.levelno > logging.INFO else ""
        lines = map(printable, record.getMessage().split("\n"))
        with progress.hidden():
            print(prefix + "\n".join(lines), file=sys.stderr)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"restmeter.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def invoke(self, ctx: click.Context) -> Any:
        log, messages = logging.getLogger("restmeter"), _Messages()
        level, log.propagate = log.level, False
        log.addHandler(messages)
        log.setLevel(logging.INFO)
        try:
            with explaining_lack_of_memory():
                return super().invoke(ctx)
        except RestmeterError as error:
            log.error("%s", error)
            ctx.exit(2)
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        # Status 1 means a failed gate or audit, and so nothing below may end with it.
        except click.ClickException as error:
            error.show()
            ctx.exit(2)
        except (click.exceptions.Exit, SystemExit):
            raise
        except BaseException as error:  # Rust's panics in polars are no Exception
            if _is_interruption(error):
                click.echo("\nAborted!", err=True)
                ctx.exit(128 + signal.SIGINT)
            log.error("%s", _describe_unexpected(error))
            ctx.exit(2)
        finally:
            log.removeHandler(messages)
            log.setLevel(level)
            log.propagate = True


def _is_interruption(error: BaseException) -> bool:
    """Whether this is Ctrl-C, which DuckDB wraps in an error of its own."""
    return any(
        isinstance(each, KeyboardInterrupt | click.Abort) for each in (error, error.__cause__)
    )


def _describe_unexpected(error: BaseException) -> str:
    """An exception that nothing explained, with the last place in restmeter that it passed."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    package = Path(__file__).parent
    frames = traceback.extract_tb(error.__traceback__)
    place = [frame for frame in frames if Path(frame.filename).is_relative_to(package)][-1]
    return (
        f"unexpected {type(error).__name__} at {Path(place.filename).relative_to(package)}:"
        f"{place.lineno}: {error}\nThis is a bug in restmeter. Please report it, with the command."
    )


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="restmeter")
def cli() -> None:
    """Measure what REST API tests really exercise.

    A SOURCE is a study file, a results tree, a run folder or a single log. Start with
    `restmeter demo`, or with `restmeter metrics results/`.
    """


def _end_without_scratch(number: int, _frame: object) -> None:
    """Die of the signal as by default, but leave no temporary folder."""
    delete_open_folders()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is not ended by that


def main() -> None:
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _end_without_scratch)
    if not _HOSTING_COMMANDS.intersection(sys.argv[1:2]):
        collect_rarely()
        # Nothing here multiplies matrices, and numpy's idle threads would spin as it is imported.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        cli(prog_name="restmeter")
    finally:
        gc.freeze()  # spares the interpreter a last search for garbage as it exits
