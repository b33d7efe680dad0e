"""Checks what the user asked to attach, and writes the build context."""

import json
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from restmeter import proxy_addons
from restmeter.capture import jacoco
from restmeter.capture.attach.image import Image, inspect, jar_of
from restmeter.capture.recording import asks_for_reflection
from restmeter.capture.sampling import check_code_options
from restmeter.config.addresses import parse_address
from restmeter.config.auth_file import read_account
from restmeter.config.durations import parse_duration
from restmeter.config.sizes import parse_max_body
from restmeter.errors import RestmeterError, warn
from restmeter.proxy_addons.coverage.code_filter import CodeFilter
from restmeter.proxy_addons.coverage.jvm.renderer import NoRenderer, compile_renderer
from restmeter.proxy_addons.coverage.jvm.runtime import has_agent
from restmeter.proxy_addons.coverage.node.runtime import Node
from restmeter.proxy_addons.coverage.python.copies import requirement
from restmeter.proxy_addons.coverage.python.runtime import Python
from restmeter.proxy_addons.coverage.registry import is_named_in
from restmeter.proxy_addons.entry import SETTINGS_FORMAT

_HERE = Path(__file__).parent
_REQUIREMENTS = """\
mitmproxy>=11.0.2,<13
# Seals the log into Parquet. Without it the image is smaller and the logs are larger.
pyarrow>=21
# A quicker event loop. The proxy also runs without it.
uvloop>=0.19
# Add what your own addons import.
"""


class Context(NamedTuple):
    """A build context that has been written, with what is needed to build and run its image."""

    folder: Path
    api: str
    engine: str
    port: int  # the proxy's
    measured: Sequence[str]  # the classes or the sources
    user: str


def attach(
    base: str,
    *,
    python_image: str,
    listen: str = "0.0.0.0:9090",
    interval: str = "5s",
    max_body: str = "1MB",
    out: Path | None = None,
    command: Sequence[str] = (),
    engine: str | None = None,
    port: int | None = None,
    user: str | None = None,
    workdir: str | None = None,
    classes: Sequence[str] = (),
    code: Sequence[str] = (),
    code_include: Sequence[str] = (),
    code_exclude: Sequence[str] = (),
    per_request: bool = False,
    no_coverage: bool = False,
    scripts: Sequence[Path] = (),
    keep_host: bool = False,
    spec: Sequence[str] = (),
    make_redaction: Callable[[str], dict[str, Any]] | None = None,
    auth: Path | None = None,
    auth_user: str | None = None,
    jacoco_agent: Path | None = None,
    jacoco_cli: Path | None = None,
) -> Context:
    """Write a build context whose image is `base` with the recorder in front of its API.

    `make_redaction` is given the API's name, and returns the settings by which rows are redacted.
    """
    _check_dockerfile_words(base, python_image, user, workdir)
    api = re.split("[:@]", base.partition("@")[0].rpartition("/")[2])[0] or "api"
    folder = out or Path(f"{api}-restmeter")
    if folder.is_dir() and any(folder.iterdir()):
        raise RestmeterError(f"{folder} is not empty. Remove it, or choose another --out.")
    if no_coverage and (classes or code or jacoco_agent or jacoco_cli):
        raise RestmeterError("--no-coverage leaves no use for --code, --classes or JaCoCo's jars.")
    address = parse_address(listen)
    settings: dict[str, Any] = {
        "format": SETTINGS_FORMAT,
        "api": api,
        "results": "/results",
        "listen": address,
        "interval_s": parse_duration(interval, "--interval"),
        "code": list(code),
        "code_include": list(code_include),
        "code_exclude": list(code_exclude),
        "per_request": per_request,
        "max_body": parse_max_body(max_body),
        "keep_host": keep_host,
        "reflection": asks_for_reflection(spec),
        "redaction": make_redaction(api) if make_redaction else None,
        "account": read_account(auth, auth_user),
        "addons": [f"addons/{number}/{path.name}" for number, path in enumerate(scripts, 1)],
    }

    image = Image(engine or Image.engine) if command and port else inspect(base, engine)
    if command:
        image = replace(image, entrypoint=(), command=command)
    if not image.entrypoint and not image.command:
        raise RestmeterError(f"{base} has no command. End with -- and the one that starts the API.")
    image = replace(image, workdir=workdir or image.workdir)
    settings["target"] = f"http://localhost:{_api_port(base, image, port, address[1])}"
    is_jvm = bool(classes) or not (no_coverage or code)
    settings["classes"] = _classes_to_measure(base, image, classes) if is_jvm else []
    code_filter, has_jars = CodeFilter(code_include, code_exclude), bool(jacoco_agent or jacoco_cli)
    check_code_options(bool(settings["classes"]), bool(code), has_jars, code_filter, per_request)

    files = {
        f"app/{name}": path for name, path in zip(settings["addons"], scripts, strict=True)
    } | {"bundle.py": _HERE / "bundle.py"}
    if has_jars and not settings["classes"]:
        raise RestmeterError(f"no jar is named in the command of {base}. Add --classes.")
    if settings["classes"]:
        files["app/jacoco-agent.jar"] = jacoco.agent_jar(jacoco_agent)
        files["app/jacoco-cli.jar"] = jacoco.cli_jar(jacoco_cli)
    lines = {"EXPOSE": address[1], "USER": user, "WORKDIR": workdir}
    dockerfile = (_HERE / "Dockerfile.in").read_text()
    dockerfile = dockerfile.format(
        base=base,
        python_image=python_image,
        coverage=_bundled_coverage(image) if code else "",
        settings="".join(f"{key} {value}\n" for key, value in lines.items() if value),
        entrypoint=f", \\\n    {json.dumps(image.entrypoint)[1:-1]}" if image.entrypoint else "",
        command=json.dumps(image.command),
    )
    try:
        _write_context(folder, dockerfile, settings, files)
    except OSError as error:
        raise RestmeterError(
            f"cannot write the build context {folder}: {error}. Choose another --out."
        ) from error
    if auth:
        warn("%s and its image hold the secrets of %s. Do not publish them.", folder, auth)
    measured = [*code, *settings["classes"]]
    return Context(folder, api, image.engine, address[1], measured, user or image.user)


def _bundled_coverage(image: Image) -> str:
    """The arguments by which bundle.py fetches coverage.py, for each Python that may need it."""
    command = [*image.entrypoint, *image.command]
    if is_named_in(Node, command) and not is_named_in(Python, command):
        return ""
    return f", {json.dumps(requirement())}"


def _check_dockerfile_words(
    base: str, python_image: str, user: str | None, workdir: str | None
) -> None:
    """Refuse values that are unsafe in the Dockerfile, where they go unquoted."""
    reference = r"\w[\w./:@-]*"
    for what, text, form, example in (
        ("BASE_IMAGE", base, reference, "petstore:1.0"),
        ("--python-image", python_image, reference, "python:3.12-slim"),
        ("--user", user, r"\w[\w.:-]*", "1000:1000"),
        ("--workdir", workdir, r"/[\w ./@+-]*", "/app"),
    ):
        if text is not None and not re.fullmatch(form, text):
            raise RestmeterError(f"{what} is {text!r}, but must look like {example}.")


def _api_port(base: str, image: Image, given: int | None, proxy: int) -> int:
    if given is None and len(image.ports) != 1:
        exposed = f"the ports {', '.join(map(str, image.ports))}" if image.ports else "no port"
        raise RestmeterError(f"{base} exposes {exposed}. Say where the API listens, with --port.")
    port = given or image.ports[0]
    if port == proxy:
        raise RestmeterError(
            f"the API and the proxy would both listen on port {port}. "
            f"Move the proxy, as with --listen 0.0.0.0:{9091 if port == 9090 else 9090}."
        )
    return port


def _classes_to_measure(base: str, image: Image, given: Sequence[str]) -> list[str]:
    jar = jar_of(image)
    classes = list(given) or ([jar] if jar else [])
    environment = dict(entry.partition("=")[::2] for entry in image.environment)
    if classes and has_agent([*image.entrypoint, *image.command], environment):
        raise RestmeterError(
            f"{base} starts a JaCoCo agent of its own, and a JVM cannot have two. "
            "End with -- and a command without it, or add --no-coverage."
        )
    return classes


def _write_context(
    folder: Path, dockerfile: str, settings: dict[str, Any], files: dict[str, Path]
) -> None:
    addons = folder / "app/proxy_addons"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(proxy_addons.__file__).parent, addons, ignore=caches)
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    (folder / "Dockerfile").write_text(dockerfile, encoding="utf-8")
    (folder / "requirements.txt").write_text(_REQUIREMENTS)
    (folder / "app/settings.json").write_text(json.dumps(settings, indent=2) + "\n")
    if cli_jar := files.get("app/jacoco-cli.jar"):
        try:
            compile_renderer(addons / "coverage/jvm", cli_jar)
        except NoRenderer as error:
            warn(
                "%s\nUnless the API's image has a JDK, its runs will keep .exec files only, "
                "for `restmeter render`.",
                error,
            )
    for path in [folder / "app", *folder.glob("app/**/*")]:  # the image's user is not their owner
        path.chmod(0o755 if path.is_dir() else 0o644)
