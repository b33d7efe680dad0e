"""Lists restmeter's public interface, one fact a line.

At a release, add what is new to the released list:

    python tests/interface.py > tests/fixtures/released-interface.txt
"""

import dataclasses
import inspect
import tempfile
import typing
from pathlib import Path

import click
from builders import WORKED, WORKED_COVERAGE, write_run

import restmeter
from restmeter.cli import cli
from restmeter.experiment import Outcome
from restmeter.proxy_addons.drop_in_options import OPTIONS

# A call of each method that returns rows, in each of its forms.
QUESTIONS = [
    ("metrics", {}),
    ("operations", {}),
    ("operations", {"unmatched": True}),
    ("faults", {}),
    ("faults", {"by": "bucket"}),
    ("faults", {"sensitivity": True}),
    ("spec_coverage", {}),
    ("spec_coverage", {"items": True}),
    ("spec_coverage", {"undocumented": True}),
    ("check", {}),
    ("curves", {}),
    ("curves", {"by": "requests"}),
    ("code_coverage", {}),
    ("code_coverage", {"by": "class"}),
    ("code_coverage", {"unreached": True}),
    ("code_coverage", {"only_one_tool": True}),
    ("compare", {}),
    ("compare", {"table": "medians"}),
    ("compare", {"table": "ranks"}),
    ("league", {}),
    ("gate", {"minimum": {"operations_covered": 1}}),
    ("scenarios", {}),
    ("scenarios", {"graph": True}),
]


def facts():
    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder), WORKED, WORKED_COVERAGE)
        with restmeter.Study(Path(folder, "results")) as study:
            stored = [*result_facts(study), *view_facts(study)]
    drop_in = [f"mitmdump option {name} = {default!r}" for name, (default, _) in OPTIONS.items()]
    return [*command_facts(), *drop_in, *python_facts(), *stored]


def command_facts():
    context = click.Context(cli)
    for name in cli.list_commands(context):
        params = cli.get_command(context, name).params
        required = [
            p.name if _is_argument(p) else max(p.opts, key=len) for p in params if p.required
        ]
        yield f"command {name} requires {' '.join(sorted(required)) or 'nothing'}"
        for place, argument in enumerate(filter(_is_argument, params), 1):
            yield f"command {name} argument {place} takes {'many' if argument.nargs < 0 else 'one'}"
        for option in (p for p in params if not _is_argument(p) and not p.hidden):
            for flag in option.opts:
                start = f"command {name} {flag}"
                yield f"{start} {'is a switch' if option.is_flag else 'takes a value'}"
                if option.multiple:
                    yield f"{start} repeats"
                if type(option.default) in (str, int):
                    yield f"{start} defaults to {option.default}"
                for choice in getattr(option.type, "choices", ()):
                    yield f"{start} accepts {choice}"


def python_facts():
    yield from (f"python restmeter.{name}" for name in restmeter.__all__)
    yield from _signature_facts("run", restmeter.run)
    yield from (f"python run().{field.name}" for field in dataclasses.fields(Outcome))
    for name, member in inspect.getmembers(restmeter.Study):
        if isinstance(member, property):
            yield f"python Study.{name} is a property"
        elif not name.startswith("_") or name in ("__init__", "__enter__", "__exit__"):
            yield from _signature_facts(f"Study.{name}", member)


def result_facts(study):
    for method, arguments in QUESTIONS:
        call = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        for column, kind in getattr(study, method)(**arguments).schema.items():
            yield f"result {method}({call}) {column} {kind}"


def view_facts(study):
    columns = study.sql(
        "select table_name, column_name, data_type from duckdb_columns() "
        "where schema_name = 'main' and not internal order by table_name, column_index"
    )
    yield from (f"view {view} {column} {kind}" for view, column, kind in columns.rows())


def _is_argument(param):
    return isinstance(param, click.Argument)


def _signature_facts(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [p.name for p in named if p.default is p.empty]
    yield f"python {name} requires {' '.join(required) or 'nothing'}"
    for place, parameter in enumerate(parameters, 1):
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"python {name} takes any number of arguments"
        elif parameter.kind is parameter.VAR_KEYWORD:  # it is annotated as Unpack[Options]
            (options,) = typing.get_args(parameter.annotation)
            yield from (f"python {name} takes {key}" for key in options.__annotations__)
        else:
            yield f"python {name} takes {parameter.name}"
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"python {name} argument {place} is {parameter.name}"
            if parameter.default is not parameter.empty:
                yield f"python {name} {parameter.name} defaults to {parameter.default!r}"


if __name__ == "__main__":
    print(*facts(), sep="\n")
