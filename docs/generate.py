"""Writes the SQL and command reference pages from the code: `make docs`."""

import inspect
from pathlib import Path

import click

from restmeter import queries
from restmeter.cli import cli
from restmeter.commands.options import output_options, study_options

NOTICE = "<!-- Written by docs/generate.py. Change the code, then run `make docs`. -->\n"

SQL = """# SQL reference

These views are the SQL interface. The schema `_store` is private and may change. A study opens in
the stock DuckDB client, version 1.4.1 or later, with every view and comment in place.
The [cookbook](cookbook.md) has queries to start from.

In that client, session variables do what the command line's options do:

| statement | option |
|---|---|
| `set variable definitions = 'restgym'` | `--definitions restgym` |
| `set variable budget_s = 600` | `--budget 10m` |
| `set variable until_s = 600` | `--until 10m` |
| `set variable max_requests = 5000` | `--max-requests 5000` |
"""


def table(heading: str, cells: dict[str, str]) -> str:
    def escaped(text: str) -> str:
        return text.replace("|", "\\|")

    lines = [f"| `{escaped(name)}` | {escaped(text)} |" for name, text in cells.items()]
    return "\n".join([f"| {heading} | meaning |", "|---|---|", *lines]) + "\n"


def sql_page() -> str:
    return SQL + "".join(
        f"\n## {view.name.removeprefix('main.')}\n\n{view.description}\n\n"
        + table("column", view.columns)
        for view in queries.public_views()
    )


def options_of(command: click.Command) -> dict[str, str]:
    records = (param.get_help_record(click.Context(command)) for param in command.params)
    return dict(record for record in records if record)


def commands_page() -> str:
    context = click.Context(cli)
    shared = {
        title: options_of(click.command()(options(lambda: None)))
        for title, options in (("Study options", study_options), ("Output options", output_options))
    }
    page = (
        "# Command reference\n\nResults go to standard output; progress and warnings go to "
        "standard error.\nThe exit status is 0 when done, 1 when a check or gate failed, and 2 "
        "for bad usage or unreadable input.\n"
    )
    for name in cli.list_commands(context):
        command = cli.get_command(context, name)
        usage = " ".join(command.collect_usage_pieces(click.Context(command)))
        page += f"\n## {name}\n\n`restmeter {name} {usage}`\n"
        for paragraph in inspect.cleandoc(command.help).split("\n\n"):
            example = paragraph.removeprefix("\b\n")
            page += f"\n{paragraph}\n" if example == paragraph else f"\n```sh\n{example}\n```\n"
        own = options_of(command)
        for title, options in shared.items():
            if options.items() <= own.items():
                own = {key: text for key, text in own.items() if key not in options}
                page += f"\nTakes the [{title.lower()}](#{title.lower().replace(' ', '-')}).\n"
        if own:
            page += "\n" + table("option", own)
    return page + "".join(f"\n## {t}\n\n{table('option', o)}" for t, o in shared.items())


def pages() -> dict[str, str]:
    return {"sql.md": NOTICE + sql_page(), "commands.md": NOTICE + commands_page()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
