"""An HTTP server on loopback that keeps what it is sent, and answers as the test says."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def receiving(answer=lambda request: (200, {})):
    """`answer(request)` gives the status and the JSON body, and may be replaced meanwhile."""
    state = SimpleNamespace(requests=[], answer=answer)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers["content-length"]))
            request = SimpleNamespace(
                path=self.path, headers=self.headers, raw=raw, json=json.loads(raw)
            )
            state.requests.append(request)
            request.status, body = state.answer(request)
            content = json.dumps(body).encode()
            self.send_response(request.status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with _serving(Handler) as state.url:
        yield state


# How each reply starts, what it then repeats without end, and the pause between.
_MANNERS = {
    "slow headers": (b"X-Slow: ", b"a", 0.02),
    "slow body": (b"Content-Length: 999999\r\n\r\n", b" ", 0.02),
    "endless body": (b"\r\n", b" " * 65536, 0),
}


@contextmanager
def misbehaving(manner, status=200):
    """The URL of a server that never finishes a reply."""
    opening, piece, pause = _MANNERS[manner]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.wfile.write(b"HTTP/1.1 %d Well\r\n" % status + opening)
            while True:
                self.wfile.write(piece)
                time.sleep(pause)

    with _serving(Handler) as url:
        yield url


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A client that timed out has hung up."""


@contextmanager
def _serving(handler):
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:  # Its thread would spin on the closed socket, and slow every later test.
            server.shutdown()
