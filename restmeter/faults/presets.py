"""The fault rules that ship for the APIs of RESTgym's benchmark."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from restmeter.config.fault_rules import FaultRules


def preset(api: str) -> FaultRules:
    """The rules that ship for an API of this name; they say nothing if there are none."""
    return FaultRules.from_checked(_load_presets().get(api, {}))


@cache
def _load_presets() -> dict[str, Any]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return dict(tomllib.loads(text)["api"])
