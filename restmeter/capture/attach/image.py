"""What an image says about itself, read through the engine's command line."""

import json
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from restmeter.errors import RestmeterError

_ENGINES = ("docker", "podman")
_TIMEOUT_S = 60


@dataclass(frozen=True)
class Image:
    """How an image starts its program, and the engine that has the image."""

    engine: str = _ENGINES[0]
    entrypoint: Sequence[str] = ()
    command: Sequence[str] = ()
    ports: Sequence[int] = ()
    user: str = ""
    workdir: str = ""
    environment: Sequence[str] = ()


def inspect(name: str, engine: str | None) -> Image:
    """Read an image's configuration.

    Without `engine`, asks each one that is installed. Nothing is pulled.
    """
    causes = []
    for program in [engine] if engine else _ENGINES:
        if not shutil.which(program):
            causes.append(f"{program}: not installed")
            continue
        try:
            result = subprocess.run(
                [program, "image", "inspect", name],
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_S,
            )
            if result.returncode == 0:
                return _parse_description(program, result.stdout)
            causes.append(f"{program}: " + result.stderr.strip().rpartition("\n")[2])
        except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError) as error:
            causes.append(f"{program}: no description of the image ({error})")
    raise RestmeterError(
        "\n  ".join([f"cannot read the image {name}.", *causes])
        + f"\nPull or build it, or describe it: restmeter attach {name} --port 8080 -- COMMAND"
    )


def _parse_description(engine: str, description: str) -> Image:
    config = json.loads(description)[0]["Config"] or {}
    exposed = [port.partition("/") for port in config.get("ExposedPorts") or ()]
    return Image(
        engine,
        config.get("Entrypoint") or (),
        config.get("Cmd") or (),
        sorted(int(number) for number, _, kind in exposed if kind in ("tcp", "")),
        config.get("User") or "",
        config.get("WorkingDir") or "",
        config.get("Env") or (),
    )


def jar_of(image: Image) -> str | None:
    """The X of `java -jar X`, also where a shell runs it, if that needs no guess."""
    words = [*image.entrypoint, *image.command]
    if "-jar" not in words and "-c" in words[:-1]:
        values = dict(entry.partition("=")[::2] for entry in image.environment)
        script = words[words.index("-c") + 1]
        try:
            words = shlex.split(re.sub(r"\$\{?(\w+)\}?", lambda m: values.get(m[1], m[0]), script))
        except ValueError:
            return None
    if words.count("-jar") != 1:
        return None
    jars = [word for word in words[words.index("-jar") :] if word.endswith((".jar", ".war"))]
    if not jars or "$" in jars[0] or ("cd" in words and not jars[0].startswith("/")):
        return None
    return str(PurePosixPath(image.workdir, jars[0]))
