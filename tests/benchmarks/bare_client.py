"""The floor for a sync: bare_client.py waves|at-once NAMESPACE FILE, where FILE has a JSON object on each line.

It has no discovery, validation, retries, timeouts or state, and speaks only as much HTTP as the API server needs.
"""

import binascii
import json
import os
import socket
import ssl
import sys
import threading

CONNECTIONS = 8

mode, namespace, file = sys.argv[1:]
with open(os.environ["KUBECONFIG"]) as source:  # noqa: PTH123
    config = json.load(source)
cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
host, port = cluster["server"].removeprefix("https://").split(":")
tls = ssl.create_default_context(cadata=binascii.a2b_base64(cluster["certificate-authority-data"]).decode())


class Connection:
    def __init__(self):
        plain = socket.create_connection((host, int(port)))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = tls.wrap_socket(plain, server_hostname=host)
        self.incoming = self.socket.makefile("rb")

    def request(self, method, path, body=b""):
        """Yields the pieces of the answer."""
        self.socket.sendall(
            f"{method} {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: application/apply-patch+yaml\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        head = b"".join(iter(self.incoming.readline, b"\r\n"))
        assert head.startswith(b"HTTP/1.1 20"), head
        if length := head.partition(b"Content-Length: ")[2].partition(b"\r")[0]:
            yield self.incoming.read(int(length))
            return
        while size := int(self.incoming.readline(), 16):
            yield self.incoming.read(size + 2)[:-2]
        self.incoming.readline()

    def apply(self, collection, line):
        name = json.loads(line)["metadata"]["name"]
        list(self.request("PATCH", f"{collection}/{name}?fieldManager=bare&force=true", line))
        return name


def changes(collection):
    pending = b""
    for piece in Connection().request("GET", f"{collection}?watch=true&resourceVersion=0"):
        *lines, pending = (pending + piece).split(b"\n")
        yield from (json.loads(line)["object"] for line in lines)


def rolled_out(deployment):
    status, wanted = deployment["status"], deployment["spec"]["replicas"]
    counts = {status.get(key) for key in ("replicas", "updatedReplicas", "availableReplicas")}
    return status.get("observedGeneration") == deployment["metadata"]["generation"] and counts == {wanted}


def waves(lines):
    collection = f"/apis/apps/v1/namespaces/{namespace}/deployments"
    connection, seen = Connection(), changes(collection)
    for line in lines:
        name = connection.apply(collection, line)
        next(each for each in seen if each["metadata"]["name"] == name and rolled_out(each))


def at_once(lines):
    def work():
        connection = Connection()
        for line in lines:
            connection.apply(f"/api/v1/namespaces/{namespace}/configmaps", line)

    workers = [threading.Thread(target=work) for _ in range(CONNECTIONS)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


with open(file, "rb") as source:  # noqa: PTH123
    {"waves": waves, "at-once": at_once}[mode](iter(source.readlines()))
os._exit(0)
