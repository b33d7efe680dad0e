"""Makes the parts of a recording from the `--set` options of a stock mitmdump."""

from __future__ import annotations

import json
import math
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mitmproxy import ctx

from .auth import accounts
from .auth.addon import Auth
from .folder import RecordingError, is_folder_name
from .links import Links
from .patches import mitmdump
from .recorder import Recorder

if TYPE_CHECKING:
    from .coverage.sampler import CoverageSampler

# Each option's default and help. All are text, since old mitmproxy only logs a wrong type.
OPTIONS = {
    "restmeter_out": ("", "The run folder, in place of ./results/$API/$TOOL/$RUN."),
    "restmeter_max_body": ("1MB", "How much of each body is stored."),
    "restmeter_redact": ("false", "true logs pseudonyms for secrets. A JSON file adds rules."),
    "restmeter_auth": ("", "An auth file in the Web Fuzzing Commons format."),
    "restmeter_auth_user": ("", "Its account to use, in place of the first."),
    "restmeter_jacoco": ("", "HOST:PORT of a JaCoCo agent to sample."),
    "restmeter_classes": ("", f"The API's class folders and jars, joined by '{os.pathsep}'."),
    "restmeter_jacoco_cli": ("", "JaCoCo's CLI jar, which turns samples into reports."),
    "restmeter_sample_seconds": ("5", "The time between samples."),
}
_DEPENDS_ON = {
    "restmeter_auth_user": "restmeter_auth",
    "restmeter_classes": "restmeter_jacoco",
    "restmeter_jacoco_cli": "restmeter_jacoco",
}
_LARGEST_BODY = 256 << 20


def check_options() -> None:
    """Refuse options that are unknown, would do nothing, or would falsify the log."""
    for name in mitmdump.undeclared_options():
        if name.startswith("restmeter") and name not in OPTIONS:
            raise RecordingError(f"there is no option {name}. Choose from: {', '.join(OPTIONS)}.")
    for name, needed in _DEPENDS_ON.items():
        if getattr(ctx.options, name) and not getattr(ctx.options, needed):
            raise RecordingError(f"{name} does nothing without {needed}. Set that too.")
    for name in ("stream_large_bodies", "rfile"):
        if getattr(ctx.options, name, None):
            raise RecordingError(f"mitmdump's option {name} would falsify the log. Leave it out.")


def make_recorder() -> Recorder:
    names = {key: os.environ.get(key.upper(), "") for key in ("api", "tool", "run")}
    out = ctx.options.restmeter_out
    for key, name in names.items():
        if not out and not is_folder_name(name):
            raise RecordingError(
                f"the variable {key.upper()} is {name!r}, but must name a folder. "
                "Set API, TOOL and RUN, or add --set restmeter_out=FOLDER."
            )
    try:
        cap = mitmdump.parse_size(
            re.sub(r"(?<=[kmg])i?b$", "", ctx.options.restmeter_max_body.lower())
        )
    except ValueError:
        cap = None
    if cap is None or not 0 <= cap <= _LARGEST_BODY:
        raise _wrong_value("restmeter_max_body", "a size up to 256MB, such as 64kB")
    folder = Path(out).expanduser() if out else Path("results", *names.values())
    facts = names if all(names.values()) else {}
    recorder = Recorder(folder.absolute(), facts, cap, out_option="restmeter_out")
    if target := _only_target():
        recorder.links = Links(target, "kept" if ctx.options.keep_host_header else "replaced")
    if (rules := _redaction_rules()) is not None:
        from .redaction.recording import RecordingRedactor

        recorder.redact(RecordingRedactor(rules, ctx.options.restmeter_redact))
    return recorder


def make_auth() -> Auth | None:
    if not ctx.options.restmeter_auth:
        return None
    if not (target := _only_target()):
        raise RecordingError(
            "restmeter_auth needs exactly one --mode reverse:URL, so that only the API is sent "
            "the credentials."
        )
    path = _existing_path("restmeter_auth", ctx.options.restmeter_auth)
    account = accounts.choose_account(
        _read_document(path), str(path), ctx.options.restmeter_auth_user or None
    )
    return Auth(account, target)


def make_sampler(recorder: Recorder) -> CoverageSampler | None:
    options = ctx.options
    if not options.restmeter_jacoco:
        return None
    from .coverage.jvm.runtime import Jvm
    from .coverage.runtime import Coverage
    from .coverage.sampler import CoverageSampler

    agent = re.fullmatch(r"(?:\[?([^\s/]+?)\]?:)?([0-9]{1,5})", options.restmeter_jacoco)
    if not agent or not 0 < int(agent[2]) < 65536:
        raise _wrong_value("restmeter_jacoco", "HOST:PORT, as in 127.0.0.1:6300")
    try:
        seconds = float(options.restmeter_sample_seconds)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise _wrong_value("restmeter_sample_seconds", "a number above zero")
    paths, jar = options.restmeter_classes.split(os.pathsep), options.restmeter_jacoco_cli
    coverage = Coverage(
        seconds,
        [_existing_path("restmeter_classes", path) for path in paths if path],
        cli_jar=_existing_path("restmeter_jacoco_cli", jar) if jar else None,
        agent=(agent[1] or "127.0.0.1", int(agent[2])),
    )
    return CoverageSampler(
        recorder.out, Jvm(coverage), coverage, lambda: recorder.log.count if recorder.log else 0
    )


def _only_target() -> str | None:
    """The API's scheme, host and port, if mitmdump is a reverse proxy for just one."""
    mode = ctx.options.mode  # a list since mitmproxy 9
    modes = mode if isinstance(mode, str) else " ".join(mode)
    target = re.fullmatch(r"reverse:(https?://)?([^/@\s]+)/?(@\S+)?", modes)
    return (target[1] or "https://") + target[2] if target else None


def _redaction_rules() -> Any:
    """What `restmeter_redact` adds to the built-in rules, or None if it is off."""
    text = ctx.options.restmeter_redact or ""
    if text.lower() in ("true", "false"):
        return {} if text.lower() == "true" else None
    if not Path(text).expanduser().is_file():  # also if empty, since the user may have meant true
        raise _wrong_value("restmeter_redact", "true, false or a file of rules")
    return _read_document(Path(text).expanduser()) or {}


def _read_document(path: Path) -> Any:
    from ruamel.yaml import YAML  # every mitmproxy brings it
    from ruamel.yaml.error import YAMLError

    try:
        text = path.read_text("utf-8-sig")
        try:
            return json.loads(text)
        except ValueError:
            return YAML(typ="safe", pure=True).load(text)
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror}.") from None
    except (YAMLError, ValueError) as error:  # its message would quote the file's secrets
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise RecordingError(f"{place}: not valid JSON or YAML. Correct it there.") from None


def _existing_path(name: str, text: str) -> Path:
    path = Path(text).expanduser()
    if not path.exists():
        raise RecordingError(f"{name} names {path}, which does not exist. Check the path.")
    return path.absolute()


def _wrong_value(name: str, wanted: str) -> RecordingError:
    return RecordingError(f"{name} is {getattr(ctx.options, name)!r}, but must be {wanted}.")
