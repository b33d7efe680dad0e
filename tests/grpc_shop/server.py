"""A grpcio server with one planted crash. `server.py PORT [CERTIFICATE KEY]` prints its port."""

import logging
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf.empty_pb2 import Empty
from grpc_reflection.v1alpha import reflection

sys.path.append(str(Path(__file__).parent))
messages, services = grpc.protos_and_services("shop.proto")
CODES = {code.value[0]: code for code in grpc.StatusCode}
TOKEN = "t0ken-5c1f09d2b7e84a63"


class Shop(services.ShopServicer):
    def __init__(self):
        self.items = {}

    def CreateItem(self, request, context):
        if not request.item.name:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "an item needs a name")
        request.item.item_id = uuid.uuid4().hex
        request.item.created_at.GetCurrentTime()
        self.items[request.item.item_id] = request.item
        return request.item

    def GetItem(self, request, context):
        if request.item_id not in self.items:
            context.abort(grpc.StatusCode.NOT_FOUND, f"there is no item {request.item_id}")
        return self.items[request.item_id]

    def DeleteItem(self, request, context):
        del self.items[self.GetItem(request, context).item_id]
        return Empty()

    def ListItems(self, request, context):
        items = [item for item in self.items.values() if request.size in (0, item.size)]
        yield from items[::-1] if request.newest_first else items

    def Quote(self, request, context):
        item = self.GetItem(request, context)
        days = (2 if request.box == messages.LARGE else 3) - 2 * request.express
        return messages.QuoteReply(cents=item.cents + 600 // days)  # planted: large and express

    def Import(self, requests, context):
        return messages.Count(items=len([self.CreateItem(each, context) for each in requests]))

    def Login(self, request, context):
        return messages.Session(username=request.username, access_token=TOKEN)

    def WhoAmI(self, request, context):
        if dict(context.invocation_metadata()).get("authorization") != f"Bearer {TOKEN}":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "log in first")
        return messages.Session(username="ada")


class Probe(services.ProbeServicer):
    def Once(self, order, context):
        (echo,) = self._obey(order, context, 1)
        return echo

    def Many(self, order, context):
        yield from self._obey(order, context, order.count)

    def Chat(self, orders, context):
        for number, order in enumerate(orders):
            yield messages.Echo(payload=order.payload, number=number)

    def _obey(self, order, context, count):
        """Answer, wait and end as ordered. Metadata named `x-…` comes back in the trailers."""
        ended = threading.Event()
        context.add_callback(ended.set)
        context.set_trailing_metadata(
            [p for p in context.invocation_metadata() if p[0][:2] == "x-"]
        )
        if order.compress:
            context.set_compression(grpc.Compression.Gzip)
        remaining_s = min(context.time_remaining(), 1e6)
        for number in range(count):
            yield messages.Echo(payload=order.payload, number=number, time_remaining_s=remaining_s)
        if order.wait_s and ended.wait(order.wait_s):
            print("the client left", flush=True)
        if order.code:
            context.abort(CODES[order.code], order.details)


def serve(port, *tls_files):
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    server, address = grpc.server(ThreadPoolExecutor(64)), f"127.0.0.1:{port}"
    services.add_ShopServicer_to_server(Shop(), server)
    services.add_ProbeServicer_to_server(Probe(), server)
    names = ["shop.v1.Shop", "shop.v1.Probe", reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    if tls_files:
        certificate, key = (Path(name).read_bytes() for name in tls_files)
        port = server.add_secure_port(address, grpc.ssl_server_credentials([(key, certificate)]))
    else:
        port = server.add_insecure_port(address)
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    serve(*sys.argv[1:])
