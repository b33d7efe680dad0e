"""Stock mitmdump as a process: the installed one, and the old one of RESTgym's images."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import needs
from proxy_harness import PATIENCE, Proxy, wait_for

INSTALLED = Path(sys.executable).with_name("mitmdump")

# mitmproxy 6.0.2 pins libraries that do not build on Python 3.11. With these it runs there too.
LIBRARIES = """
    asgiref blinker<1.5 Brotli certifi click<8 cryptography>=3.3,<3.4 flask<1.2 h2 hyperframe
    kaitaistruct<0.10 ldap3 markupsafe<2.1 msgpack passlib protobuf<3.21 publicsuffix2 pyasn1
    pyOpenSSL<20.1 pyparsing<2.5 pyperclip ruamel.yaml<0.18 setuptools<80 sortedcontainers tornado
    urwid wsproto zstandard
"""


def old_mitmdump(cache):
    folder = cache / hashlib.sha256(LIBRARIES.encode()).hexdigest()[:12]
    if not (folder / "complete").exists():
        uv = shutil.which("uv", path=INSTALLED.parent) or needs.program("uv")
        install = [uv, "pip", "install", "-q", "--no-config", "--python", folder / "bin/python"]
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([uv, "venv", "-q", "--python", old_python(), folder], check=True)
        for packages in ["--no-deps", "mitmproxy==6.0.2"], LIBRARIES.split():
            result = subprocess.run([*install, *packages], capture_output=True, text=True)
            if result.returncode:
                needs.missing(f"cannot install mitmproxy 6.0.2: {result.stderr[-300:]}")
        (folder / "complete").touch()
    return folder / "bin/mitmdump"


def old_python():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    for version in "3.11", "3.10", "3.9":
        own = sys.executable if sys.version.startswith(f"{version}.") else None
        found = [own, shutil.which(f"python{version}"), *pyenv.glob(f"{version}.*/bin/python")]
        for python in filter(None, found):  # a shim of pyenv may lead nowhere
            if not subprocess.run([python, "-V"], capture_output=True).returncode:
                return python
    return needs.missing("needs Python 3.9, 3.10 or 3.11 for mitmproxy 6")


class Mitmdump(Proxy):
    def __init__(self, program, folder, target, options, names):
        self.out, self._output = folder / "results/api/tool/1", folder / "output.txt"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        command = [program, "--listen-host", "127.0.0.1", "-p", self.port]
        command += ["--mode", f"reverse:{target}/", "--set", f"confdir={folder.parent / 'conf'}"]
        names = {"API": "api", "TOOL": "tool", "RUN": "1", **names}
        # Starts are quicker when they share their bytecode.
        names |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder.parent / "pyc")}
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                list(map(str, [*command, *options])),
                cwd=folder,
                env={**os.environ, "PYTHONUNBUFFERED": "1", **names},
                stdout=output,
                stderr=output,
            )

    def output(self):
        return self._output.read_text(errors="replace")

    def ready(self):
        def is_up():  # some versions say the one first, and some the other
            return all(words in self.output() for words in ("recording to", "listening at"))

        wait_for(lambda: is_up() or self.process.poll() is not None)
        assert self.process.poll() is None, self.output()
        return self

    def ended(self):
        return self.process.wait(PATIENCE), self.output()


@contextmanager
def started(program, folder, target, *options, **names):
    mitmdump = Mitmdump(program, folder, target, options, names)
    try:
        yield mitmdump
    finally:
        mitmdump.kill()
