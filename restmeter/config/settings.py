"""What the user asked for: arguments first, then `restmeter.toml`."""

import copy
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar

from restmeter.config import values
from restmeter.config.durations import read_duration
from restmeter.config.fault_rules import FaultRules
from restmeter.config.log_choices import LogChoices, read_log_format, read_path_prefixes
from restmeter.config.names import parse_run_name
from restmeter.config.problems import read_named, suggestion, unwanted
from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_toml
from restmeter.formats.remote import Remotes

PathLike = str | os.PathLike[str]
T = TypeVar("T")


class Options(TypedDict, total=False):
    """The keyword arguments of `Study`. Each is the command-line option of the same name."""

    spec: PathLike | Iterable[PathLike] | None
    apis: PathLike | None
    base_path: str | Iterable[str] | None
    ignore_case: bool | None
    host: str | Iterable[str] | None
    path_prefix: str | Iterable[str] | None
    service: str | Iterable[str] | None
    log_format: str | Mapping[str, str] | None
    coverage: PathLike | None
    code_include: str | Iterable[str] | None
    code_exclude: str | Iterable[str] | None
    server_log: PathLike | None
    name: str | None
    similarity_threshold: float | None
    definitions: str | None
    budget: str | timedelta | None
    until: str | timedelta | None
    max_requests: int | str | None
    api: str | Iterable[str] | None
    tool: str | Iterable[str] | None
    config: PathLike | None
    jobs: int | None
    scheduler: str | None


@dataclass(frozen=True)
class ApiSettings:
    """How one API's requests are labelled. None and empty mean "not said"."""

    spec: tuple[Path, ...] = ()
    base_paths: tuple[str, ...] = ()
    rules: FaultRules = field(default_factory=FaultRules)
    choices: LogChoices = field(default_factory=LogChoices)
    application_code: tuple[str, ...] | None = None  # an empty one takes back a stored one
    ignore_case: bool | None = None
    code_include: tuple[str, ...] | None = None  # as application_code
    code_exclude: tuple[str, ...] | None = None

    def over(self, other: "ApiSettings") -> "ApiSettings":
        """These settings, with whatever they leave unsaid taken from `other`."""
        return ApiSettings(
            self.spec or other.spec,
            self.base_paths or other.base_paths,
            self.rules.over(other.rules),
            self.choices.over(other.choices),
            other.application_code if self.application_code is None else self.application_code,
            other.ignore_case if self.ignore_case is None else self.ignore_case,
            other.code_include if self.code_include is None else self.code_include,
            other.code_exclude if self.code_exclude is None else self.code_exclude,
        )


class Settings:
    """The options of one command or `Study` over its `restmeter.toml`, read once at the start."""

    def __init__(self, options: Options) -> None:
        given: Mapping[str, Any] = options
        if unknown := [key for key in given if key not in Options.__annotations__]:
            hint = suggestion(unknown[0], Options.__annotations__)
            raise RestmeterError(f"Study: unknown setting {unknown[0]!r}. {hint}")

        def option(key: str, read: Callable[..., T], *args: object) -> T | None:
            flag, value = f"--{key.replace('_', '-')}", given.get(key)
            return None if value is None else read_named(flag, read, value, *args)

        config = options.get("config")
        self.file = Path(config or "restmeter.toml")
        self.table = load_toml(self.file) if config is not None or self.file.is_file() else {}
        self.remotes = Remotes()

        self._given = ApiSettings(
            option("spec", values.read_specs, Path(), self.remotes) or (),
            option("base_path", values.read_texts) or (),
            FaultRules(option("similarity_threshold", values.read_threshold)),
            LogChoices(
                option("host", values.read_texts) or (),
                option("path_prefix", read_path_prefixes) or (),
                option("service", values.read_texts) or (),
                option("log_format", read_log_format) or "",
            ),
            ignore_case=option("ignore_case", values.read_flag),
            code_include=_globs(option("code_include", values.read_texts) or None),
            code_exclude=_globs(option("code_exclude", values.read_texts) or None),
        )
        self.coverage = option("coverage", values.read_path, Path())
        self.server_log = option("server_log", _read_file)
        self.name = None if (name := options.get("name")) is None else parse_run_name(name)
        self.apis = option("api", values.read_texts) or ()
        self.tools = option("tool", values.read_texts) or ()
        self.jobs = option("jobs", values.read_whole_number, 0)
        self.scheduler = option("scheduler", _read_address)
        self.until_s = option("until", _read_seconds)

        in_file = self._check_file(ignore=_overridden_keys(given))
        self._general = _api_settings(in_file, self.table)
        self._per_api = {
            api: _api_settings(table.given(), self.table["api"][api])
            for api, table in in_file.get("api", {}).items()
        }
        self.apis_folder: Path | None = in_file.get("apis") or option(
            "apis", values.read_path, Path(), self.remotes
        )
        self.definitions: str | None = in_file.get("definitions")
        if options.get("definitions"):
            self.definitions = option("definitions", values.read_definitions)
        self.budget_s: float | None = in_file.get("budget") or option("budget", _read_seconds)
        self.max_requests: int | Literal["smallest"] | None = in_file.get("max_requests") or option(
            "max_requests", values.read_request_budget
        )
        if self.max_requests and (self.budget_s or self.until_s):
            raise RestmeterError(
                "a time budget and a request budget were both given, but an area has one axis. "
                "Keep --max-requests, or --budget and --until."
            )

    def _check_file(self, ignore: Collection[str]) -> dict[str, Any]:
        """The checked values at the top of the file."""
        if not self.table:
            return {}
        from restmeter.config.settings_file import SettingsFile
        from restmeter.config.validation import validate

        context = {"folder": self.file.parent, "remotes": self.remotes}
        return validate(SettingsFile, self.table, self.file, ignore=ignore, context=context).given()

    def command_table(self, name: str, ignore: Collection[str] = ()) -> dict[str, Any]:
        """The checked values of a table that only some commands use, such as `[generate]`.

        A key that an option replaces is among those to `ignore`, and is not read.
        """
        if name not in self.table:
            return {}
        from restmeter.config.settings_file import COMMAND_TABLES
        from restmeter.config.validation import validate

        model = COMMAND_TABLES[name]
        return validate(model, self.table[name], self.file, at=[name], ignore=ignore).given()

    def for_api(self, api: str | None) -> ApiSettings:
        """The options, then the API's own table, then the top of the file."""
        own = self._per_api.get(api or "", ApiSettings())
        return self._given.over(own).over(self._general)

    @property
    def given_choices(self) -> LogChoices:
        """What the options alone say about reading a log."""
        return self._given.choices

    @property
    def log_formats(self) -> list[str]:
        """The formats of access logs that are given for any API."""
        said = (self.for_api(api).choices.log_format for api in (None, *self._per_api))
        return list(dict.fromkeys(filter(None, said)))

    @property
    def named_apis(self) -> list[str]:
        """The APIs that have an `[api.NAME]` table in the file."""
        return list(self._per_api)

    @property
    def only_api(self) -> str | None:
        """The file's API, if it describes just one. A log without a name is taken to be of it."""
        return self.named_apis[0] if len(self._per_api) == 1 else None

    def for_reading(self) -> "Settings":
        """These settings without the ones that name or label runs."""
        reading = copy.copy(self)
        reading._given = reading._general = ApiSettings()
        reading._per_api = {}
        reading.apis_folder = reading.coverage = reading.server_log = reading.name = None
        return reading

    def selects(self, api: str, tool: str) -> bool:
        """Whether `--api` and `--tool` let the runs of this pair through."""
        return (not self.apis or api in self.apis) and (not self.tools or tool in self.tools)


def _overridden_keys(options: Mapping[str, Any]) -> list[str]:
    """The file's keys that the options replace. A budget of either kind replaces both kinds."""
    keys = ["definitions"] if options.get("definitions") else []
    if options.get("apis") is not None:
        keys += ["apis"]
    if any(options.get(key) is not None for key in ("budget", "until", "max_requests")):
        keys += ["budget", "max_requests"]
    return keys


def _api_settings(checked: Mapping[str, Any], written: Mapping[str, Any]) -> ApiSettings:
    """One table's settings. Fault rules are kept as written, since a study stores that text."""
    return ApiSettings(
        checked.get("spec", ()),
        checked.get("base_path", ()),
        FaultRules.from_checked(written),
        LogChoices(
            checked.get("host", ()),
            checked.get("path_prefix", ()),
            checked.get("service", ()),
            checked.get("log_format", ""),
        ),
        checked.get("application_code"),
        checked.get("ignore_case"),
        _globs(checked.get("code_include")),
        _globs(checked.get("code_exclude")),
    )


def _globs(given: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """An empty glob stands for none, and so takes back those that a study has stored."""
    return None if given is None else tuple(filter(None, given))


def _read_seconds(value: object) -> float:
    return read_duration(f"{value.total_seconds():f}s" if isinstance(value, timedelta) else value)


def _read_file(value: object) -> Path:
    path = values.read_path(value, Path())
    if not path.is_file():
        raise unwanted(value, "a file. Name the one that holds what the API logged")
    return path


def _read_address(value: object) -> str:
    if not isinstance(value, str):
        raise unwanted(value, "an address")
    return value
