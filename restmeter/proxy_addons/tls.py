"""The proxy's own certificate, for clients that speak TLS, and its trust in the API's."""

from __future__ import annotations

import ipaddress
import os
import socket
import ssl
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mitmproxy import ctx

CERTIFICATE = "proxy.pem"  # in the run folder
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_EVERYWHERE = ("0.0.0.0", "::")
_VALID = timedelta(days=365)


class Certificate:
    """Signed by itself, for the proxy's own names. Its key lasts only as long as this process.

    It is no authority, so a client that trusts it trusts nothing else by that.
    """

    def __init__(self, host: str) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        public, now = self._key.public_key(), datetime.now(timezone.utc)
        serial = x509.random_serial_number()
        # Clients look a trusted certificate up by its subject, and may be given those of many runs.
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"restmeter {serial:x}")])
        hosts = dict.fromkeys([*_LOOPBACK, socket.gethostname() if host in _EVERYWHERE else host])
        self.pem = (
            x509.CertificateBuilder(name, name, public, serial)
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + _VALID)
            .add_extension(x509.SubjectAlternativeName(_general_names(list(hosts))), False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), True)
            .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), False)
            .sign(self._key, hashes.SHA256())
            .public_bytes(serialization.Encoding.PEM)
        )

    @cached_property
    def context(self) -> ssl.SSLContext:
        """`ssl` reads keys only from files, so it gets a fleeting one, with a random password."""
        password = os.urandom(32).hex().encode()
        locked = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(password),
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["h2", "http/1.1"])
        if hasattr(os, "memfd_create"):  # a container may have no folder for temporary files
            with os.fdopen(os.memfd_create("key"), "wb", buffering=0) as memory:
                memory.write(self.pem + locked)
                context.load_cert_chain(f"/proc/self/fd/{memory.fileno()}", password=password)
        else:
            with NamedTemporaryFile(buffering=0) as file:
                file.write(self.pem + locked)
                context.load_cert_chain(file.name, password=password)
        return context


def api_context(protocols: Sequence[str]) -> ssl.SSLContext:
    """TLS towards the API, by the options that mitmproxy follows for HTTP/1."""
    options, context = ctx.options, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(protocols)
    if options.ssl_insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    else:
        context.load_verify_locations(options.ssl_verify_upstream_trusted_ca or certifi.where())
    if options.client_certs and (own := Path(options.client_certs).expanduser()).is_file():
        context.load_cert_chain(own)
    return context


def _general_names(hosts: Sequence[str]) -> list[x509.GeneralName]:
    names: list[x509.GeneralName] = []
    for host in hosts:
        try:
            names.append(x509.IPAddress(ipaddress.ip_address(host)))
        except ValueError:
            with suppress(ValueError):  # a machine may have a name that DNS does not allow
                names.append(x509.DNSName(host.encode("idna").decode()))
    return names
