"""Sets up a run's API and tool, each a container or a plain command, so that they can meet."""

import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from restmeter.experiment import images, probes, run_log, specifications, tunnel, tunnel_end
from restmeter.experiment.container import RECORDER_PORT, Container, create_own_network
from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.engine import connect
from restmeter.experiment.ports import reserve_port
from restmeter.experiment.processes import Process
from restmeter.experiment.provenance import ProvenanceCollector
from restmeter.experiment.ready_made.starting import own_variables
from restmeter.experiment.restgym_images import Replacement, is_restgyms, replacement_for
from restmeter.experiment.running_program import Launch, RunningProgram
from restmeter.experiment.seeds import seed_at_start
from restmeter.experiment.variables import (
    HOST,
    command_and_environment,
    run_variables,
    written_command,
)
from restmeter.experiment.working_folder import working_folder
from restmeter.formats.scratch import ScratchFolder
from restmeter.proxy_addons.reflection import ASKED

_ABANDON_GRACE_S = 10


class RunSetup:
    """Makes the API and the tool of one attempt, with their ports and their network.

    Whatever it makes is removed when `stack` closes.
    """

    def __init__(self, attempt: Attempt, provenance: ProvenanceCollector, stack: ExitStack) -> None:
        self._attempt, self._provenance, self._stack = attempt, provenance, stack
        self._port: int | None = None  # the recorder's, on this machine
        self._api_port = RECORDER_PORT
        self._api_container: Container | None = None
        self._is_restgyms = False
        self._tunnel: tunnel_end.End | None = None
        self.replacement: Replacement | None = None  # of RESTgym's recorder, in the API's container
        self.digests: dict[str, Any] = {"api": None, "tool": None}
        if attempt.api.is_container or attempt.tool.is_container:
            self._client = stack.enter_context(closing(connect()))
            provenance.note_engine(self._client.title, self._client.cpus)
        for role, program in (("api", attempt.api), ("tool", attempt.tool)):
            if program.is_container:
                self.digests[role] = images.digests(self._client, program)
        self._is_tunnelled = any(self.digests.values()) and tunnel.is_needed(
            self._client, attempt.experiment.results, attempt.api, attempt.tool
        )

    def api(self) -> RunningProgram:
        """Make the API, not yet started. A plain command is put behind `restmeter record`."""
        attempt, api = self._attempt, self._attempt.api
        if not api.is_container:
            self._api_port = reserve_port(self._stack)
            scratch = self._stack.enter_context(ScratchFolder())
            self._address_file = scratch / "address"
            # PORT too, since that is where many frameworks listen by themselves.
            known = run_variables(attempt, api, PORT=self._api_port, API_PORT=self._api_port)
            return self._process(api, known, self._recorder_command(), api.folder)
        network = self._own_network()
        if not attempt.tool.is_container and not self._is_tunnelled:
            self._port = reserve_port(self._stack)
            network["ports"] = {f"{RECORDER_PORT}/tcp": (HOST, self._port)}
        results, image = attempt.experiment.results, self.digests["api"]["id"]
        if api.keep_recorder:
            self._is_restgyms = is_restgyms(self._client, results, image)
        else:
            self.replacement = replacement_for(self._client, results, api.name, image)
            self._is_restgyms = bool(self.replacement)
        self._api_container = self._container("api", api, run_variables(attempt, api), network)
        if api.keep_recorder and self._is_restgyms:
            self._stack.callback(self._api_container.hand_over_results)
        self._container_probe = probes.ContainerProbe(self._api_container, api.ready_path)
        return self._api_container

    def probe(self) -> int | None:
        """Ask the API whether it is ready. Returns the status, or None if it is silent."""
        if self._api_container and not self._port:
            return self._container_probe.ask()
        if not self._port and self._address_file.exists():
            self._port = urlsplit(self._address_file.read_text()).port
        return probes.probe_port(self._port, self._attempt.api.ready_path) if self._port else None

    def tool(self) -> RunningProgram:
        """Make the tool, not yet started. The API must have answered, so that its port is known."""
        attempt, tool, stack = self._attempt, self._attempt.tool, self._stack
        if self._api_container and self._is_tunnelled:
            container = self._api_container.id
            self._port, self._tunnel = tunnel.into_api(self._client, attempt, container, stack)
        port = self._port or RECORDER_PORT
        known = run_variables(attempt, tool, PORT=port)
        if not tool.is_container:
            known |= own_variables(attempt, known, stack) if tool.use else {}
            return self._process(tool, known, [], stack.enter_context(working_folder(attempt)))
        if self._api_container:
            mode = f"container:{self._api_container.id}"
        elif self._is_tunnelled:
            network = self._own_network()
            end, self._tunnel = tunnel.out_of_container(self._client, attempt, port, network, stack)
            mode = f"container:{end}"
        else:
            mode = "host"
        return self._container("tool", tool, known, {"network_mode": mode})

    @property
    def has_lost_tunnel(self) -> bool:
        return bool(self._tunnel and self._tunnel.has_ended)

    def _own_network(self) -> dict[str, Any]:
        """The options for the network that the run's containers share."""
        programs = self._attempt.api, self._attempt.tool
        if any(program.is_container and program.outbound_network for program in programs):
            return {"network": create_own_network(self._client, self._attempt, self._stack)}
        return {"network_mode": "none"}

    def _recorder_command(self) -> list[str]:
        attempt, api = self._attempt, self._attempt.api
        return [
            *(sys.executable, "-P", "-m", "restmeter", "record", f"--listen={HOST}:0"),
            f"--target=http://localhost:{self._api_port}",
            f"--out={attempt.folder}",
            f"--address-file={self._address_file}",
            f"--name={api.name}/{attempt.tool.name}/{attempt.run}",
            f"--budget={attempt.experiment.budget_s:f}s",
            *(f"--classes={path}" for path in api.classes),
            *(f"--code={path}" for path in api.code),
            *(f"--code-include={glob}" for glob in api.code_include),
            *(f"--code-exclude={glob}" for glob in api.code_exclude),
            *["--per-request"] * api.per_request,
            *["--keep-host"] * api.keep_host,
            *[f"--spec={ASKED}"] * api.reflection,
            *([f"--auth={api.auth}"] if api.auth else []),
            "--",
        ]

    def _process(
        self, program: Program, known: dict[str, str], prefix: list[str], folder: Path
    ) -> Process:
        process = Process(self._attempt, program, self._launch(program, known, prefix), folder)
        self._stack.callback(process.stop, _ABANDON_GRACE_S)
        return process

    def _container(
        self, role: str, program: Program, known: dict[str, str], network: dict[str, Any]
    ) -> Container:
        attempt, stack, is_api = self._attempt, self._stack, role == "api"
        image = self.digests[role]["id"]
        box = Container(self._client, attempt, program, stack)
        launch = self._launch(program, known, [], image)
        if is_api:
            box.create(
                image, launch, None, network, self.replacement, is_restgyms=self._is_restgyms
            )
        else:
            specs = stack.enter_context(specifications.folder_to_mount(attempt))
            box.create(image, launch, specs, network)
        graceful = partial(run_log.dumps_on_sigterm, attempt.folder)
        stack.callback(lambda: box.stop(_ABANDON_GRACE_S if graceful() else 1))
        return box

    def _launch(
        self, program: Program, known: dict[str, str], prefix: list[str], image: str | None = None
    ) -> Launch:
        """How to start a program each time. Its first start goes into the run's provenance."""
        config = self._client.api.inspect_image(image)["Config"] if image else {}
        of_image = config.get("Cmd") or []
        set_by_image = self._client.variables_set_by(image) if image else ()
        written = written_command(self._attempt, program, of_image)
        # A container is made anew for each seed, and so loses its files. Its table must ask.
        reseeds = not image or "${SEED}" in " ".join([*written, *program.env.values()])

        def launch(earlier_starts: int) -> tuple[list[str], dict[str, str]]:
            seed = seed_at_start(self._attempt.seed, earlier_starts if reseeds else 0)
            command, variables = command_and_environment(
                program, written, known | {"SEED": str(seed)}, set_by_image
            )
            return [*prefix, *command], variables

        entrypoint, ran = config.get("Entrypoint") or [], launch(0)[0][len(prefix) :]
        self._provenance.note_program(
            program, [*entrypoint, *(written or of_image)], [*entrypoint, *(ran or of_image)], image
        )
        return launch
