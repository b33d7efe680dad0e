"""Real gRPC servers as processes, and a client of the shop."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address
from types import SimpleNamespace

import grpc
import needs
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from places import ROOT
from proxy_harness import PATIENCE, wait_for
from tiny_jvm import free_port

FOLDER = ROOT / "tests/grpc_shop"
SERVER, SHOP_PROTO, ETCD_PROTO = FOLDER / "server.py", FOLDER / "shop.proto", FOLDER / "etcd.proto"
TOKEN = "t0ken-5c1f09d2b7e84a63"


@cache
def generated(name="shop.proto"):
    """The modules of a file's messages and of its stubs."""
    sys.path.append(str(FOLDER))
    try:
        return grpc.protos_and_services(name)
    finally:
        sys.path.remove(str(FOLDER))


@contextmanager
def shop_server(*tls_files, log=subprocess.DEVNULL):
    """Gives the `url` and the `process`, whose standard output tells of clients that left."""
    command = [sys.executable, SERVER, "0", *tls_files]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            url = f"{'https' if tls_files else 'http'}://127.0.0.1:{int(process.stdout.readline())}"
            yield SimpleNamespace(url=url, process=process)
        finally:
            process.kill()


@contextmanager
def channel_to(url, certificate=None):
    """One connection. It is over TLS if there is a `certificate` to trust, as PEM."""
    address = url.partition("//")[2]
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    if certificate:
        channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(certificate), options)
    else:
        channel = grpc.insecure_channel(address, options)
    with channel:
        grpc.channel_ready_future(channel).result(PATIENCE)
        yield channel


@contextmanager
def shop_client(url, certificate=None):
    """Gives the stubs `shop` and `probe`, and the module `m` of their messages."""
    messages, services = generated()
    with channel_to(url, certificate) as channel:
        shop, probe = services.ShopStub(channel), services.ProbeStub(channel)
        yield SimpleNamespace(m=messages, shop=shop, probe=probe, channel=channel)


def code_of(call, *arguments, **options):
    """The name of the status that a client gets for a call, whose answers are all read."""
    try:
        answer = call(*arguments, **options)
        if hasattr(answer, "__next__"):
            list(answer)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def shop_around(client, names=("lamp", "desk", "chair")):
    """Calls that all pass. They never ask for a large box and express together."""
    m, shop = client.m, client.shop
    for number, name in enumerate(names):
        owner = m.Owner(email=f"{name}.owner@example.org", phone_number=4915112345670 + number)
        size = (m.SMALL, m.LARGE)[number % 2]
        item = m.Item(name=name, size=size, cents=1200 + number, tags=["home"], owner=owner)
        item_id = shop.CreateItem(m.CreateItemRequest(item=item)).item_id
        shop.GetItem(m.ItemId(item_id=item_id))
        shop.Quote(m.QuoteRequest(item_id=item_id, box=size, express=size == m.SMALL))
        list(shop.ListItems(m.ListItemsRequest(size=size)))
        shop.DeleteItem(m.ItemId(item_id=item_id))


@contextmanager
def etcd_server(folder):
    """Gives the URL of an empty etcd, which serves gRPC and REST on that one port."""
    url, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    command = [
        *(needs.program("etcd"), "--data-dir", folder, "--initial-cluster", f"default={peer}"),
        *("--listen-client-urls", url, "--advertise-client-urls", url),
        *("--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer),
        *("--heartbeat-interval", "10", "--election-timeout", "100"),
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: etcdctl(url, "endpoint", "health").returncode == 0)
            yield url
        finally:
            process.kill()


def etcdctl(url, *arguments, **options):
    command = [needs.program("etcdctl"), "--endpoints", url, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


def tls_files(folder):
    """A certificate for 127.0.0.1 and its key, in the order that `shop_server` takes them."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=api")
    now, own = datetime.now(UTC), x509.IPAddress(ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(now - timedelta(1))
        .not_valid_after(now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([own]), critical=False)
        .sign(key, hashes.SHA256())
    )
    files = folder / "api.pem", folder / "api.key"
    files[0].write_bytes(certificate.public_bytes(Encoding.PEM))
    files[1].write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return files
