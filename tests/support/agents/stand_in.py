"""The server that stands in for a model's API."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    """One request that reached the model."""

    path: str
    headers: Message
    body: dict

    @property
    def text(self):
        """Every string in the body, one after another."""
        return "\n".join(_strings(self.body))


class StandIn(ThreadingHTTPServer):
    """Listens in the network. `answer` takes a Request, and gives a JSON object or a list of server-sent events."""

    def __init__(self, network, answer):
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = network.socket()
        self.socket.bind(("127.0.0.1", 0))
        self.server_activate()
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.answer = answer
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(Request(self.path, self.headers, body))
        if isinstance(reply, list):
            self._send(200, "text/event-stream", "".join(map(_server_sent, reply)))
        else:
            self._send(200, "application/json", json.dumps(reply))

    def do_GET(self):
        self._send(404, "application/json", "")

    do_HEAD = do_GET

    def _send(self, status, content_type, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
