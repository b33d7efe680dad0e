"""Suites that are generated from made-up calls to a service `Works`."""

import base64

from builders import restmeter
from grpc_runs import call, write_calls

from restmeter.openapi import load_specification
from restmeter.openapi.grpc_part import messages_in
from restmeter.suites import suite_file


def suite_maker(proto, tmp_path_factory):
    """Takes calls as (method, request, response, keys of `call`). Gives the suite and warnings."""
    messages = messages_in(load_specification(proto).document)

    def row(method, request, response=None, keys=None):
        path = f"/Works/{method}"
        sides = ("request", request), ("response", response or {})
        return call(path, *(messages.encode(path, *side) for side in sides), **keys or {})

    def run(calls, *methods):
        folder = tmp_path_factory.mktemp("suite")
        source, out = write_calls(folder / "run", [row(*c) for c in calls]), folder / "suite.yaml"
        only = [word for name in methods for word in ("--operation", f"POST /Works/{name}")]
        result = restmeter("generate", source, "--spec", proto, "-o", out, *only)
        assert result.exit_code == 0, result.stderr
        return suite_file.read(out), result.stderr

    return run


def generator_for(proto_text, tmp_path_factory):
    """As `suite_maker`, from the text of a `.proto` file. Gives the suite alone."""
    (proto := tmp_path_factory.mktemp("works") / "works.proto").write_text(proto_text)
    make = suite_maker(proto, tmp_path_factory)
    return lambda *calls_and_methods: make(*calls_and_methods)[0]


def methods(case):
    return [step.operation.rpartition("/")[2] for step in case.steps]


def cases_of(suite, method):
    return [case for case in suite.cases if methods(case)[-1] == method]


def encoded(data):
    return base64.b64encode(data).decode()
