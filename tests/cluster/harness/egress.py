"""The API server's only way out: a tunnel that leads to 127.0.0.1 and refuses everything else.

Webhooks, APIServices and pod proxies would otherwise make it dial whatever address a manifest names.
"""

import contextlib
import select
import socket
import socketserver
import threading


class Egress(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, socket_path, log):
        super().__init__(str(socket_path), _Tunnel)
        self.log = log
        threading.Thread(target=self.serve_forever, args=(60,), daemon=True).start()

    def configuration(self):
        connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": self.server_address}}}
        return {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": name, "connection": connection} for name in ("cluster", "controlplane")],
        }


class _Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError, IndexError):
            target = self.rfile.readline().decode().split()[1]
            while self.rfile.readline().strip():
                pass
            host, _, port = target.rpartition(":")
            with socket.socket() as upstream:
                if host not in ("127.0.0.1", "localhost") or upstream.connect_ex(("127.0.0.1", int(port))):
                    with self.server.log.open("a") as log:
                        log.write(f"refused {target}\n")
                    self.wfile.write(b"HTTP/1.1 502 connection refused\r\nContent-Length: 0\r\n\r\n")
                    return
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other_end = {upstream: self.connection, self.connection: upstream}
                while True:
                    for source in select.select(list(other_end), [], [])[0]:
                        if not (data := source.recv(65536)):
                            return
                        other_end[source].sendall(data)
