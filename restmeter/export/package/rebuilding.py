"""The settings and the command that give a package's numbers again.

Whatever labels runs, such as specifications and fault rules, is stored in the study itself.
"""

import json
import shlex
from decimal import Decimal
from typing import Any

from restmeter.config.settings import Options, Settings

STUDY, SETTINGS = "study.duckdb", "restmeter.toml"


def options_of(settings: Settings) -> Options:
    """The options that change what a study's runs measure, whether a flag or a file gave them."""
    return {
        "definitions": settings.definitions or "default",
        "budget": _duration(settings.budget_s),
        "until": _duration(settings.until_s),
        "max_requests": settings.max_requests,
    }


def command(options: Options, baselines: tuple[str, ...], missing: str | None) -> str:
    """The command line that writes the report and its tables into rebuilt/."""
    flags = [*options.items(), *(("baseline", tool) for tool in baselines), ("missing", missing)]
    words = [f"--{name.replace('_', '-')}={value}" for name, value in flags if value is not None]
    return shlex.join(
        [
            *("restmeter", "report", STUDY, f"--config={SETTINGS}", *words),
            *("--figures=rebuilt", "--output=rebuilt/report.html"),
        ]
    )


def settings_text(settings: Settings) -> str:
    """A settings file with only the `[check]` table, since that decides which runs count.

    Other tables are of no use to a report, or name files that the package lacks.
    """
    settings.command_table("check")  # so that only known keys and plain values are written
    table: dict[str, Any] = dict(settings.table.get("check", {}))
    table |= {f"severity.{check}": level for check, level in table.pop("severity", {}).items()}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in table.items()]
    return "# Where the audit's bounds and severities were not the defaults.\n[check]\n" + "".join(
        lines
    )


def _duration(seconds: float | None) -> str | None:
    return None if seconds is None else f"{Decimal(str(seconds)).normalize():f}s"
