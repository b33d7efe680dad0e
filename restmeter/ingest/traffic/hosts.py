"""Keeps the requests to the chosen hosts, since a browser or a proxy logs many."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from restmeter.ingest.facts import Note
from restmeter.ingest.traffic.exchange import Exchange, split_url
from restmeter.ingest.traffic.log import report_unused_choices
from restmeter.output.text import in_short

_MOST_NAMED = 8
_DEFAULT_PORT = re.compile(r":(?:80|443)$")


def keep_chosen_hosts(
    exchanges: Iterable[Exchange], chosen: tuple[str, ...], path: Path, notes: list[Note]
) -> Iterator[Exchange]:
    """Yield the exchanges with the `chosen` hosts, or all of them if none is chosen."""
    seen: Counter[str] = Counter()
    for exchange in exchanges:
        seen[exchange.host.lower()] += 1
        if not chosen or is_chosen(exchange.host, chosen):
            yield exchange
    check_choice(seen, chosen, path, notes)


def is_chosen(host: str, chosen: tuple[str, ...]) -> bool:
    """Whether the requests to this host count. Without a choice, all do."""
    return not chosen or any(_fits_choice(host, choice) for choice in chosen)


def check_choice(
    seen: Counter[str], chosen: tuple[str, ...], path: Path, notes: list[Note]
) -> None:
    """Note a choice that nothing fits, or several hosts and no choice. It is an error if none fits.

    `seen` counts a whole log's requests by host, in lower case, and under "" those that name none.
    """
    shown: Counter[str] = Counter()
    for host, count in seen.items():
        shown[_DEFAULT_PORT.sub("", host)] += count
    del shown[""]
    missing = [c for c in chosen if seen and not any(_fits_choice(host, c) for host in seen)]
    if missing:
        message = (
            f"{path} has no request to the host {' or '.join(missing)}. {_describe_hosts(shown)}"
        )
        report_unused_choices(message, notes, are_all=len(missing) == len(chosen))
    elif not chosen and len(shown) > 1:
        message = f"{path} has requests to {len(shown):,} hosts, and all of them are counted."
        notes.append(Note("several-hosts", f"{message} {_describe_hosts(shown)}"))


@lru_cache(maxsize=4096)
def _fits_choice(host: str, choice: str) -> bool:
    """Whether a host is the one that `--host` names.

    A choice without a port stands for every port.
    """
    choice = split_url(choice)[0] if "://" in choice else choice.partition("/")[0]
    host, choice = host.lower(), choice.lower()
    name = re.sub(r":\d+$", "", host)
    return choice in (host, name) or _DEFAULT_PORT.sub("", choice) == host


def _describe_hosts(hosts: Counter[str]) -> str:
    if not hosts:
        return "It names no hosts, so leave out --host."
    named = (f"{host!r:.100} ({count:,})" for host, count in hosts.most_common())
    return f"Its hosts are {in_short(named, _MOST_NAMED)}. Choose with --host NAME."
