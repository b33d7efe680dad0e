"""What an experiment is, whichever file described it. All of it can be sent to a worker."""

from dataclasses import dataclass, field
from pathlib import Path

INTERRUPTED = "interrupted"  # the cause of a run that was stopped from outside


@dataclass(frozen=True)
class Program:
    """An API or a tool. It is an image, a Dockerfile to build, or else a plain command."""

    name: str
    image: str | None = None
    dockerfile: Path | None = None
    context: Path | None = None  # the Dockerfile's build context
    # With an image, this replaces its command. ${NAME} stands for one of the run's variables.
    command: tuple[str, ...] = ()
    folder: Path = Path()  # where a plain command's relative paths start
    version: str | None = None  # as the user or a manifest states it
    cpus: float = 1
    memory_gb: float = 1
    # The two above are set aside for it, and are its limits unless these are higher.
    max_cpus: float = 0
    max_memory_gb: float = 0
    env: dict[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()  # passed on by name; the values are never stored
    outbound_network: bool = False
    gpu: bool = False
    privileged: bool = False
    # What a manifest requires of the GPUs: how many, and the memory of each.
    min_gpus: int = 0
    min_vram_gb: float = 0

    @property
    def cpu_limit(self) -> float:
        return max(self.cpus, self.max_cpus)

    @property
    def memory_limit_gb(self) -> float:
        return max(self.memory_gb, self.max_memory_gb)

    @property
    def is_container(self) -> bool:
        return bool(self.image or self.dockerfile)


@dataclass(frozen=True)
class Api(Program):
    """An API under test.

    A container records itself on port 9090. A plain command is put behind `restmeter record`.
    """

    spec: Path | None = None  # the OpenAPI file
    protos: tuple[Path, ...] = ()  # .proto files, folders of them and descriptor sets
    reflection: bool = False  # whether the recorder asks the server for its descriptors
    ready_path: str = "/"
    start_timeout_s: float = 300
    keep_recorder: bool = False  # an image of RESTgym's records as it does there
    # For a plain command, which must listen on ${API_PORT}:
    classes: tuple[Path, ...] = ()
    code: tuple[Path, ...] = ()
    code_include: tuple[str, ...] = ()
    code_exclude: tuple[str, ...] = ()
    per_request: bool = False
    keep_host: bool = False
    auth: Path | None = None

    @property
    def spec_files(self) -> list[Path]:
        return [*([self.spec] if self.spec else []), *self.protos]


@dataclass(frozen=True)
class Tool(Program):
    """A testing tool, which sends requests to the API for as long as the budget lasts."""

    restart: bool = False  # start it again if it finishes before the budget ends
    use: str | None = None  # the ready-made tool that it is
    args: tuple[str, ...] = ()  # added to its command
    api_args: dict[str, tuple[str, ...]] = field(default_factory=dict)  # and these, for one API
    shares_folder: bool = False  # it runs in `folder` itself, and not in a folder for each run

    def args_for(self, api: Api) -> tuple[str, ...]:
        return (*self.args, *self.api_args.get(api.name, ()))


@dataclass(frozen=True)
class Experiment:
    """The APIs and tools to pair, how often and how long they run, and where the results go."""

    source: Path  # experiment.toml, or the RESTgym checkout
    apis: tuple[Api, ...]
    tools: tuple[Tool, ...]
    results: Path  # absolute, as are all paths here
    budget_s: float
    repetitions: int = 1
    skip: frozenset[tuple[str, str]] = frozenset()  # (API, tool)
    seed: int = 0
    retries: int = 5
    machine_share: float = 0.8  # of the CPUs and the memory
    parallel: int | None = None  # at most this many runs at once, whatever the share allows
    apis_folder: Path | None = None  # a checkout's apis/, with its manifests
    settings: Path | None = None  # the restmeter.toml for the audit and the report

    @property
    def needs_engine(self) -> bool:
        return any(program.is_container for program in (*self.apis, *self.tools))

    @property
    def folder(self) -> Path:
        """The folder of experiment.toml, or the checkout."""
        return self.source if self.source.is_dir() else self.source.parent


@dataclass(frozen=True)
class Attempt:
    """One try at one run."""

    experiment: Experiment
    api: Api
    tool: Tool
    run: str
    seed: int = 0

    @property
    def folder(self) -> Path:
        return self.experiment.results / self.api.name / self.tool.name / self.run
