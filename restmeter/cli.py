"""The `restmeter` command group. The commands live in `restmeter.commands`, one module per area."""

import gc
import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from restmeter.errors import RestmeterError
from restmeter.output import printable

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
    "check": "check",
    "sql": "measure",
    "compare": "compare",
    "league": "compare",
    "report": "report",
    "gate": "gate",
    "export": "export",
    "init": "init",
    "run": "run",
    "anonymize": "anonymize",
    "scenarios": "scenarios",
    "generate": "generate",
    "replay": "replay",
}


class _Messages(logging.Handler):
    """The library's progress, warnings and errors, on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.title()}: " if record.levelno > logging.INFO else ""
        lines = map(printable, record.getMessage().split("\n"))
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
            return super().invoke(ctx)
        except RestmeterError as error:
            log.error("%s", error)
            ctx.exit(2)
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        finally:
            log.removeHandler(messages)
            log.setLevel(level)
            log.propagate = True


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="restmeter")
def cli() -> None:
    """Measure what REST API tests really exercise.

    A SOURCE is a study file, a results tree, a run folder or a single log. Start with
    `restmeter demo`, or with `restmeter metrics results/`.
    """


def main() -> None:
    try:
        cli(prog_name="restmeter")
    finally:
        gc.freeze()  # spares the interpreter a last search for garbage as it exits
