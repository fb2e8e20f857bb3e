"""An HTTP server on loopback that keeps what it is sent, and answers as the test says."""

import json
import threading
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

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # A client that timed out has hung up.
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()
