"""Gets a machine ready for an experiment, and finds out beforehand what cannot run on it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.experiment import images, plan, tunnel
from restmeter.experiment.definition import Experiment, Program, Tool
from restmeter.experiment.engine import connect, explaining_engine_errors
from restmeter.experiment.ready_made.installing import installed
from restmeter.experiment.requirements import require_gpus
from restmeter.experiment.variables import explain_missing_variables

_LFS_POINTER = b"version https://git-lfs"


def prepare(experiment: Experiment) -> dict[str, str]:
    """Get the images and the ready-made tools. Returns why each program or pair cannot run."""
    causes: dict[str, str] = {}

    @contextmanager
    def blaming(key: str) -> Iterator[None]:
        try:
            with explaining_engine_errors():
                yield
        except RestmeterError as error:
            causes[key] = str(error)

    results, built_bases = experiment.results, set[str]()
    with ExitStack() as stack:
        client = stack.enter_context(closing(connect())) if experiment.needs_engine else None
        for program in (*experiment.apis, *experiment.tools):
            with blaming(images.program_key(program)):
                if cause := explain_missing_variables(program) or _explain_unfetched_jar(program):
                    raise RestmeterError(cause)
                if isinstance(program, Tool) and program.use:
                    installed(program)
                elif client and program.is_container:
                    images.build_or_pull(client, program, results, built_bases)
                    require_gpus(client, program, results)
        for run in plan.pairs(experiment):
            api, tool = run.api, run.tool
            if client and not causes.keys() & map(images.program_key, (api, tool)):
                with blaming(f"pairs/{api.name}/{tool.name}"):
                    if tunnel.is_needed(client, results, api, tool):
                        tunnel.image_and_python(client, results, api, tool)
    return causes


def _explain_unfetched_jar(program: Program) -> str | None:
    """A message if a jar that the Dockerfile may copy is only Git LFS's pointer to one."""
    if not (program.dockerfile and b"COPY" in program.dockerfile.read_bytes().upper()):
        return None
    for jar in filter(Path.is_file, program.dockerfile.parent.glob("*.jar")):
        with jar.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                return f"{jar} was not fetched. In its folder, run: git lfs pull"
    return None
