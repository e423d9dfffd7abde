"""A small HTTP server on a thread, for the stand-in and the fault proxy."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        length = int(self.headers.get("content-length", 0))
        self.body = json.loads(self.rfile.read(length)) if length else None
        with contextlib.suppress(ConnectionError):
            self.server.owner.answer(self)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass

    def begin(self, status=200, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, value, status=200, headers=()):
        self.begin(status, headers)
        self.wfile.write(json.dumps(value).encode())

    def event(self, value):
        self.wfile.write(f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode())


class Loopback:
    """A subclass supplies `answer(exchange)`."""

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange, bind_and_activate=False)
        self._server.owner, self._server.request_queue_size = self, 64
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
