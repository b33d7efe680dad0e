"""Writes a trace much as its own runtime would, so that people and editors know the form."""

from restmeter.faults.traces.lines import PYTHON_HEADER
from restmeter.faults.traces.model import Frame, Link, Trace

_PYTHON_CHAIN = "\n\nDuring handling of the above exception, another exception occurred:\n\n"


def render(trace: Trace) -> str:
    """Every exception of the chain, with its message and all its frames."""
    if any(frame.language == "python" for frame in trace.frames_from_root()):
        return _PYTHON_CHAIN.join(
            "\n".join(
                [f"{PYTHON_HEADER}:", *map(_frame_line, reversed(link.frames)), _heading(link)]
            )
            for link in reversed(trace.links)
        )
    return "\nCaused by: ".join(
        "\n".join([_heading(link), *map(_frame_line, link.frames)]) for link in trace.links
    )


def _heading(link: Link) -> str:
    return ": ".join(filter(None, (link.kind, link.message))) or "an exception"


def _frame_line(frame: Frame) -> str:
    language, function, file, line = frame
    place = f"{file}:{line}" if line else file
    if language == "python":
        return f'  File "{file}", line {line or 0}' + (f", in {function}" if function else "")
    if language == "java":
        return f"    at {function}({place or 'Unknown Source'})"
    if language == "go":
        return f"{function}(...)\n    {place}"
    if language == ".net":
        return f"   at {function}()" + (f" in {file}:line {line}" if line else "")
    return f"    at {frame}"
