"""Builds a Dockerfile, with BuildKit where the engine is Docker and its command has that."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from docker.errors import APIError
from docker.utils.build import PatternMatcher, tar

from restmeter.errors import RestmeterError
from restmeter.experiment.engine import Engine
from restmeter.experiment.run_log import last_lines
from restmeter.formats.scratch import ScratchFolder

_USES_CONTEXT = re.compile(r"^\s*(COPY|ADD)\b|--mount", re.IGNORECASE | re.MULTILINE)
_FROM = re.compile(r"^\s*FROM\s+(?:--\S+\s+)*(\S+)", re.IGNORECASE | re.MULTILINE)
_COPY = re.compile(
    r"^\s*(?:COPY|ADD)\s+(?:--(?!from)\S+\s+)*+(?!--)(.+)", re.IGNORECASE | re.MULTILINE
)
_ARG = re.compile(r"^\s*(?:ARG|ENV)\s+(\w+)=(\S*)", re.IGNORECASE | re.MULTILINE)
_NO_BUILDKIT = "buildx component is missing"  # as the `docker` command says it
_BUILDKIT_VARIABLES = {
    "DOCKER_BUILDKIT": "1",
    "BUILDX_NO_DEFAULT_ATTESTATIONS": "1",  # they would give each build another image id
}
_OLD_BUILDER_REMARK = (
    "\nThat was Docker's old builder, which lacks such things as COPY --chmod and RUN --mount. "
    "For BuildKit, install the docker command with its buildx plug-in."
)
_QUOTED_LINES = 12


@dataclass(frozen=True)
class Build:
    """An image to build. `target` is the stage to stop at."""

    tag: str
    dockerfile: Path
    context: Path
    arguments: dict[str, str] = field(default_factory=dict)
    target: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.dockerfile.read_text(encoding="utf-8-sig", errors="replace")

    @property
    def bases(self) -> list[str]:
        """What its FROM lines name."""
        return _FROM.findall(self.text)

    @property
    def copied(self) -> list[str]:
        """What its COPY and ADD lines take from the context: globs, or "" for all of it."""
        text = self.text.replace("\\\n", " ")
        values = {name: value.strip("\"'") for name, value in _ARG.findall(text)} | self.arguments
        filled = (Template(line).safe_substitute(values) for line in _COPY.findall(text))
        lines = (re.sub(r"\*\*+", "*", line) for line in filled)  # both mean the same to an engine
        words = (word.strip('[]",') for line in lines for word in line.split()[:-1])
        return [os.path.normpath(f"/{word}").lstrip("/") for word in words if "://" not in word]


def files_read_by(wanted: Build, results: Path) -> list[Path]:
    """The Dockerfile, its ignore file, and the files that it copies."""
    left_out = PatternMatcher(_context_exclusions(wanted, results))
    root, found = wanted.context, [wanted.dockerfile, *_ignore_files(wanted)]
    for glob in wanted.copied:
        for top in sorted(root.glob(glob)) if glob else [root]:
            inside = (path for path in sorted(top.rglob("*")) if ".git" not in path.parts)
            files = filter(Path.is_file, [top, *inside])
            found += (path for path in files if not left_out.matches(str(path.relative_to(root))))
    return found


def build(client: Engine, wanted: Build, results: Path) -> None:
    """Build an image, with the `results` folder left out of its context."""
    exclusions = _context_exclusions(wanted, results)
    if client.is_podman:  # its service has the same builder as its command
        _build_by_service(client, wanted, exclusions, "")
    elif not _build_by_command(client, wanted, exclusions):
        _build_by_service(client, wanted, exclusions, _OLD_BUILDER_REMARK)


def _build_by_command(client: Engine, wanted: Build, exclusions: list[str]) -> bool:
    """Build with `docker build`. False if there is no such command, or it has no BuildKit."""
    if not shutil.which("docker"):
        return False
    with ScratchFolder() as scratch:
        # BuildKit prefers the ignore file beside a Dockerfile to the context's.
        shutil.copyfile(wanted.dockerfile, scratch / "Dockerfile")
        (scratch / "Dockerfile.dockerignore").write_text("".join(f"{e}\n" for e in exclusions))
        result = subprocess.run(
            [
                *("docker", "build", f"--file={scratch / 'Dockerfile'}", f"--tag={wanted.tag}"),
                *(f"--build-arg={name}={value}" for name, value in wanted.arguments.items()),
                *(f"--label={name}={value}" for name, value in wanted.labels.items()),
                *([f"--target={wanted.target}"] if wanted.target else []),
                str(wanted.context),
            ],
            env=os.environ | _BUILDKIT_VARIABLES | client.command_variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    if result.returncode and _NO_BUILDKIT not in result.stdout:
        # It ends with an excerpt of the Dockerfile, which would push the cause out of the quote.
        said = re.sub(r"^( *\d+ \||-{5,}$|Dockerfile:\d+$).*", "", result.stdout, flags=re.M)
        raise RestmeterError(f"its log ends:\n{last_lines(said, _QUOTED_LINES)}")
    return not result.returncode


def _build_by_service(client: Engine, wanted: Build, exclusions: list[str], remark: str) -> None:
    name, said = ".restmeter.Dockerfile", ""
    with ScratchFolder() as empty:
        # A checkout is large, and many of its Dockerfiles are one FROM line.
        root = wanted.context if _may_read_context(client, wanted) else empty
        with tar(str(root), exclude=exclusions, dockerfile=(name, wanted.text)) as context:
            try:
                for event in client.api.build(
                    fileobj=context,
                    custom_context=True,
                    dockerfile=name,
                    tag=wanted.tag,
                    buildargs=dict(wanted.arguments),
                    target=wanted.target,
                    labels=wanted.labels,
                    rm=True,
                    forcerm=True,
                    decode=True,
                ):
                    said = (said + event.get("stream", "") + event.get("error", ""))[-4000:]
                    if "error" in event:
                        break
                else:
                    return
            except APIError as error:
                said += str(error.explanation or error)
    raise RestmeterError(f"its log ends:\n{last_lines(said, _QUOTED_LINES)}{remark}")


def _may_read_context(client: Engine, wanted: Build) -> bool:
    """Whether the Dockerfile copies files, or a base image's ONBUILD may."""
    try:
        return bool(_USES_CONTEXT.search(wanted.text)) or any(
            client.api.inspect_image(base)["Config"].get("OnBuild")
            or "ONBUILD" in str(client.api.history(base))  # Podman shows it only here
            for base in wanted.bases
        )
    except APIError:  # it is yet to be pulled
        return True


def _ignore_files(wanted: Build) -> list[Path]:
    files = [Path(f"{wanted.dockerfile}.dockerignore"), wanted.context / ".dockerignore"]
    return list(filter(Path.is_file, files))


def _context_exclusions(wanted: Build, results: Path) -> list[str]:
    """The patterns to leave out of a build: those of its ignore file, and the results folder."""
    root = wanted.context
    path = next(iter(_ignore_files(wanted)), None)
    lines = path.read_text(errors="replace").splitlines() if path else []
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    return patterns + ([str(results.relative_to(root))] if root in results.parents else [])
