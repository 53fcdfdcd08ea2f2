"""The kubelet's endpoint behind `pods/log`."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from .behaviour import Behaviour


class LogServer(ThreadingHTTPServer):
    def __init__(self, kube, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.kube = kube


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        match url.path.split("/"):
            case ["", "containerLogs", namespace, name, container] if pod := self.server.kube.get(
                "v1", "Pod", namespace, name
            ):
                code, text = _log(pod, container, dict(parse_qsl(url.query)))
            case _:
                code, text = 404, "not found"
        self.send_response(code)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _log(pod, container, query):
    subject = f'container "{container}" in pod "{pod["metadata"]["name"]}"'
    statuses = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
    if not (status := next((each for each in statuses if each["name"] == container), None)):
        return 400, f"{subject} is not available"
    state, restarts = status["state"], status["restartCount"]
    if query.get("previous") == "true":
        restarts -= "waiting" not in state
        if not (state := status["lastState"]):
            return 400, f"previous terminated {subject} not found"
    elif "waiting" in state:
        reason = state["waiting"]["reason"]
        why = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}
        if not (state := status["lastState"]):
            return 400, f"{subject} is waiting to start: {why.get(reason, reason)}"
    exit_code = state.get("terminated", {}).get("exitCode")
    lines = Behaviour.of(status["image"], restarts).log(exit_code).splitlines(keepends=True)
    text = "".join(lines[max(0, len(lines) - int(query.get("tailLines", len(lines)))) :])
    return 200, text[: int(query.get("limitBytes", len(text)))]
