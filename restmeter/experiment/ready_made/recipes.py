"""How each ready-made tool is installed and started."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """A fuzzer from PyPI. In its command, ${PYTHON} is that of its own environment."""

    package: str
    version: str  # the one that restmeter is tested with
    command: tuple[str, ...]
    # Where its own list of dependencies cannot be installed, these stand for it.
    dependencies: tuple[str, ...] = ()
    starter: str | None = None  # a module of this package, which is installed beside it
    needs_flat_spec: bool = False  # one without references, and with parameters only in operations
    fault_status: int | None = None  # what it ends with when it has only found faults
    settings_file: str | None = None  # what it reads in the experiment's folder, unasked


RECIPES = {
    "apifuzzer": Recipe(
        "APIFuzzer",
        "0.9.13",
        (
            *("${PYTHON}", "-Pm", "seeded_apifuzzer", "--seed=${SEED}", "--src_file=${SPEC}"),
            *("--url=http://${HOST}:${PORT}", "--basic_output=true", "--log=critical"),
        ),
        # It pins a pycurl and a PyYAML that have no wheels, and do not build.
        dependencies=(
            "bitstring==3.1.9",
            "json-ref-dict==0.7.2",
            "jsonpath-ng==1.18.0",
            "junit-xml==1.9",
            "kittyfuzzer==0.7.4",
            "pycurl==7.49.1",
            "PyYAML==6.0.5",
            "ruamel.yaml==0.19.1",
        ),
        starter="seeded_apifuzzer",
        needs_flat_spec=True,
    ),
    "schemathesis": Recipe(
        "schemathesis",
        "4.32.5",
        (
            *("schemathesis", "run", "${SPEC}", "--url=http://${HOST}:${PORT}${BASE_PATH}"),
            *("--seed=${SEED}", "--continue-on-failure", "--no-shrink"),
            "--suppress-health-check=all",
        ),
        fault_status=1,
        settings_file="schemathesis.toml",
    ),
}
