"""What the user asked for: arguments first, then `restmeter.toml`."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, TypedDict

from restmeter.config.durations import parse_duration
from restmeter.config.fault_rules import FaultRules
from restmeter.config.names import parse_run_name
from restmeter.errors import RestmeterError
from restmeter.formats.documents import load_toml
from restmeter.formats.remote import Remotes, is_url

PathLike = str | os.PathLike[str]

_API_KEYS = ("spec", "base_path", "host", "similarity_threshold", "preprocessing")
_KEYS = (
    *_API_KEYS,
    "apis",
    "budget",
    "max_requests",
    "definitions",
    "api",
    "signatures",
    "anonymize",
    "generate",
    "scenarios",
    "check",
)


class Options(TypedDict, total=False):
    """The keyword arguments of `Study`. Each is the command-line option of the same name."""

    spec: PathLike | None
    apis: PathLike | None
    base_path: str | Iterable[str] | None
    host: str | Iterable[str] | None
    coverage: PathLike | None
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

    spec: Path | None = None
    base_paths: tuple[str, ...] = ()
    rules: FaultRules = field(default_factory=FaultRules)
    hosts: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls, table: Mapping[str, Any], where: str, folder: Path, remotes: Remotes
    ) -> "ApiSettings":
        return cls(
            _path(table.get("spec"), f"{where}: spec", folder, remotes),
            _texts(table.get("base_path"), f"{where}: base_path"),
            FaultRules.parse(table, where),
            _texts(table.get("host"), f"{where}: host"),
        )

    def over(self, other: "ApiSettings") -> "ApiSettings":
        return ApiSettings(
            self.spec or other.spec,
            self.base_paths or other.base_paths,
            self.rules.over(other.rules),
            self.hosts or other.hosts,
        )


class Settings:
    def __init__(self, options: Options) -> None:
        check_keys(options, Options.__annotations__, "Study")
        self.file, self.table = _read_file(options.get("config"))
        where, folder = str(self.file), self.file.parent
        self.remotes = remotes = Remotes()

        self._given = ApiSettings.parse(options, "the options", Path(), remotes)
        self._general = ApiSettings.parse(self.table, where, folder, remotes)
        self._per_api = {}
        for api, table in _as_table(self.table.get("api", {}), f"{where}: api").items():
            place = f"{where}: [api.{api}]"
            check_keys(_as_table(table, place), _API_KEYS, place)
            self._per_api[api] = ApiSettings.parse(table, place, folder, remotes)

        self.apis_folder = _path(options.get("apis"), "--apis", Path(), remotes) or _path(
            self.table.get("apis"), f"{where}: apis", folder, remotes
        )
        self.coverage = _path(options.get("coverage"), "--coverage", Path())
        self.name = None if (name := options.get("name")) is None else parse_run_name(name)
        self.apis = _texts(options.get("api"), "--api")
        self.tools = _texts(options.get("tool"), "--tool")
        self.jobs, self.scheduler = options.get("jobs"), options.get("scheduler")
        if self.jobs is not None and (type(self.jobs) is not int or self.jobs < 1):
            raise RestmeterError(f"--jobs is {self.jobs!r}. Write a whole number above 0.")
        if not isinstance(self.scheduler, str | None):
            raise RestmeterError(f"--scheduler is {self.scheduler!r}, but must be an address.")

        self.definitions = options.get("definitions") or self.table.get("definitions")
        if self.definitions not in (None, "default", "restgym"):
            place = "--" if options.get("definitions") else f"{where}: "
            raise RestmeterError(
                f"{place}definitions is {self.definitions!r}. Use default or restgym."
            )
        # A budget of either kind among the options replaces the file's, of either kind.
        budgets: Mapping[str, Any] = options
        names = ("--budget", "--max-requests")
        if all(budgets.get(key) is None for key in ("budget", "until", "max_requests")):
            budgets, names = self.table, (f"{where}: budget", f"{where}: max_requests")
        self.budget_s = _seconds(budgets.get("budget"), names[0])
        self.until_s = _seconds(budgets.get("until"), "--until")
        self.max_requests = _request_budget(budgets.get("max_requests"), names[1])
        if self.max_requests and (self.budget_s or self.until_s):
            raise RestmeterError(
                "a time budget and a request budget were both given, but an area has one axis. "
                "Keep --max-requests, or --budget and --until."
            )

    def for_api(self, api: str | None) -> ApiSettings:
        own = self._per_api.get(api or "", ApiSettings())
        return self._given.over(own).over(self._general)

    @property
    def host_given(self) -> bool:
        return bool(self._given.hosts)

    @property
    def named_apis(self) -> list[str]:
        return list(self._per_api)

    @property
    def only_api(self) -> str | None:
        """If the file describes just one API, a log without a name is taken to be of that one."""
        return self.named_apis[0] if len(self._per_api) == 1 else None

    def for_reading(self) -> "Settings":
        """These settings without the ones that name or label runs."""
        reading = copy.copy(self)
        reading._given = reading._general = ApiSettings()
        reading._per_api = {}
        reading.apis_folder = reading.coverage = reading.name = None
        return reading

    def selects(self, api: str, tool: str) -> bool:
        return (not self.apis or api in self.apis) and (not self.tools or tool in self.tools)


def check_keys(table: Iterable[str], known: Iterable[str], where: str) -> None:
    """Refuse a misspelt key, which would otherwise change a number in silence."""
    known = sorted(known)
    for key in table:
        if key not in known:
            close = get_close_matches(key, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
            raise RestmeterError(f"{where}: unknown setting {key!r}. {hint}")


def _read_file(given: PathLike | None) -> tuple[Path, dict[str, Any]]:
    path = Path(given or "restmeter.toml")
    if given is None and not path.is_file():
        return path, {}
    table = load_toml(path)
    check_keys(table, _KEYS, str(path))
    return path, table


def _as_table(value: object, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise RestmeterError(f"{where} is {value!r}, but must be a table such as [api.petstore].")
    return value


def _path(value: object, where: str, folder: Path, remotes: Remotes | None = None) -> Path | None:
    if value is None:
        return None
    if remotes and is_url(value):
        return remotes.documents(str(value))
    if not isinstance(value, str | os.PathLike):
        raise RestmeterError(f"{where} is {value!r}, but must be a path.")
    path = folder / Path(value).expanduser()
    if not path.exists():
        hint = " Download it first." if "://" in str(value) else ""
        raise RestmeterError(f"{where} is {value}, which does not exist.{hint}")
    return path


def _texts(value: object, where: str) -> tuple[str, ...]:
    if value is None:
        return ()
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(item, str) for item in items):
        raise RestmeterError(f"{where} is {value!r}, but must be text or a list of texts.")
    return tuple(map(str, items))


def _seconds(value: object, where: str) -> float | None:
    if isinstance(value, timedelta):
        value = f"{value.total_seconds():f}s"
    return None if value is None else parse_duration(value, where)


def _request_budget(value: object, where: str) -> int | Literal["smallest"] | None:
    if value is None:
        return None
    if value == "smallest":
        return "smallest"
    if not str(value).isdecimal() or not 0 < int(str(value)) < 2**53:
        raise RestmeterError(f"{where} is {value!r}. Write a whole number above 0, or smallest.")
    return int(str(value))
