"""A load balancer on a Unix socket, which an assistant reaches from its own network namespace."""

import itertools
import socketserver
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import httpx2


@contextmanager
def balancing(path, urls, before_each):
    """The servers take turns, request by request. Gives a count of the hooks that each answered."""
    turns, answered = itertools.cycle(urls), Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            before_each()
            url, body = next(turns), self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(httpx2.TransportError):  # The caller's connection then ends too.
                answer = http.post(url + self.path, content=body, headers=dict(self.headers))
                answered[url] += "/hooks/" in self.path and answer.is_success
                self.send_response(answer.status_code)
                self.send_header("Content-Type", answer.headers.get("Content-Type", "text/plain"))
                self.end_headers()
                self.wfile.write(answer.content)

        def do_GET(self):
            self.send_error(405)

        def log_message(self, *arguments):
            pass

    with (
        httpx2.Client(trust_env=False, timeout=60) as http,
        socketserver.ThreadingUnixStreamServer(str(path), Handler) as server,
    ):
        threading.Thread(target=server.serve_forever).start()
        try:
            yield answered
        finally:
            server.shutdown()
