import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint(ThreadingHTTPServer):
    """An OpenAI-compatible server over a loaded model. Rows come in reverse, and not of unit length."""

    def __init__(self, backend):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.backend = backend
        # The texts of each request.
        self.received = []
        # A status and a body for each of the next requests.
        self.failures = []
        self.is_down = False
        self.retry_after_ms = 1
        # A longer text is refused as too large.
        self.longest = 10**6
        # How it differs from OpenAI: a function that rewrites the rows, and the formats that it takes.
        self.rewrite = lambda rows: rows
        self.formats = (None, "float")
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        texts = request["input"]
        server.received.append(texts)
        if server.is_down:
            status, reply = 503, "down"
        elif server.failures:
            status, reply = server.failures.pop(0)
        elif request.get("encoding_format") not in server.formats:
            status, reply = 400, {"detail": f"encoding_format must be one of {server.formats}"}
        elif max(map(len, texts)) > server.longest:
            status, reply = 500, {"error": {"message": "input is too large to process"}}
        else:
            rows = list(enumerate((3 * server.backend.embed(texts)).tolist()))[::-1]
            status, reply = 200, {"data": server.rewrite([{"index": index, "embedding": row} for index, row in rows])}
        self.send_response(status)
        self.send_header("retry-after-ms", str(server.retry_after_ms))
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
