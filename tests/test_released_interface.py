"""What a release offered stays: its names, and the paths that users' own files mention."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import interface
from builders import restmeter

RELEASED = Path(__file__).parent / "fixtures/released-interface.txt"


def test_nothing_that_was_released_is_gone():
    offered = set(interface.facts())
    assert [fact for fact in RELEASED.read_text().splitlines() if fact not in offered] == []


def test_the_demo_api_starts_as_experiment_files_start_it():
    command = [sys.executable, "-m", "restmeter.demo.api", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as api:
        try:
            url = re.search(r"http://\S+", api.stderr.readline())[0]
            with urlopen(f"{url}/openapi.json") as answer:
                assert answer.status == 200
        finally:
            api.terminate()


def test_the_addon_script_keeps_its_place():
    script = Path(restmeter("addon-path").stdout.strip())
    assert script.parts[-3:] == ("restmeter", "proxy_addons", "mitmdump_script.py")
    assert script.is_file()


def test_a_copy_of_the_addons_imports_whole_without_restmeter(tmp_path):
    original = Path(restmeter("addon-path").stdout.strip()).parent
    copy = shutil.copytree(original, tmp_path / "proxy_addons")
    files = [path for path in copy.rglob("*.py") if path.with_name("__init__.py").exists()]
    modules = [".".join(path.relative_to(tmp_path).with_suffix("").parts) for path in files]
    assert "proxy_addons.entry" in modules  # attached images start with it
    program = f"import sys; sys.modules['restmeter'] = None; import {', '.join(modules)}"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
