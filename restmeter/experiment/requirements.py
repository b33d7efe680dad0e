"""Checks that a program will get the GPUs that its manifest requires."""

from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.experiment import images
from restmeter.experiment.container import gpu_options
from restmeter.experiment.definition import Program
from restmeter.experiment.engine import Engine, output_in_image

_LIST_GPUS = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
_REPORTED_SHARE = 0.9  # a card that is sold with 24 GB reports 23,028 MiB or so


def require_gpus(client: Engine, program: Program, results: Path) -> None:
    """Raise unless the program's container sees enough of them."""
    if not (program.gpu and program.min_gpus):
        return
    image = images.image_name(program)
    listed = output_in_image(client, results, image, _LIST_GPUS, **gpu_options(client))
    if lack := explain_lack(program, (listed or b"").decode(errors="replace")):
        raise RestmeterError(lack)


def explain_lack(program: Program, listed: str) -> str | None:
    """Why the GPUs that nvidia-smi `listed` will not do, or None if they will."""
    least_mib = program.min_vram_gb * 1024 * _REPORTED_SHARE
    sizes = listed.split()  # one that shares the machine's memory has "[N/A]"
    if sum(not size.isdecimal() or int(size) >= least_mib for size in sizes) >= program.min_gpus:
        return None
    each = f" of {program.min_vram_gb:g} GB" if program.min_vram_gb else ""
    found = f"GPUs of {', '.join(sizes)} MiB" if sizes else "none"
    return (
        f"the manifest of {program.name} requires {program.min_gpus} GPU{each}, but its container "
        f"gets {found}. To run it with what there is, set gpu to true or false in its table."
    )
