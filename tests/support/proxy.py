"""A proxy on loopback that ends TLS, with a certificate that it signs itself."""

import http.client
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from tests.support.programs import program

_SELF_SIGNED = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"


@contextmanager
def ending_tls(folder):
    """Set `port` to the service's. It adds no `X-Forwarded-` header, as the barest proxies do not.

    Unless `keeps_host` is set, the service is asked under its own address, as by nginx's default.
    """
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = [program("openssl"), *_SELF_SIGNED.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    state = SimpleNamespace(port=None, keeps_host=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if not state.keeps_host:
                del self.headers["host"]
            service = http.client.HTTPConnection("127.0.0.1", state.port, timeout=30)
            service.request(self.command, self.path, body or None, dict(self.headers))
            reply = service.getresponse()
            self.send_response_only(reply.status)
            for header in reply.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.read())
            service.close()

        def do_POST(self):
            self.do_GET()

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_):
            """A browser hangs up once, on meeting the certificate."""

    with Server(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        state.address = f"https://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            server.shutdown()
