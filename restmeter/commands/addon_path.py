"""The command that says where the recorder's script for mitmdump is."""

from pathlib import Path

import click

from restmeter import proxy_addons


@click.command("addon-path")
def addon_path() -> None:
    """Print the path of the script that makes a stock mitmdump record.

    With API, TOOL and RUN set, it writes to ./results/$API/$TOOL/$RUN. Its folder also works when
    copied to where restmeter is not installed.

    \b
    mitmdump --mode reverse:http://localhost:8080 -p 9090 -s "$(restmeter addon-path)"
    """
    click.echo(Path(proxy_addons.__file__).resolve().with_name("mitmdump_script.py"))
