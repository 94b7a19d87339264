"""An HTTP server on loopback that a test fills, watches, and makes fail."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

_LOGIN_PAGE = "<!doctype html><title>Sign in</title>"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    body: dict
    headers: object
    time: float


class RefusalError(Exception):
    def __init__(self, status, body, headers=None):
        self.reply = (status, body, headers or {})


@dataclass
class Fault:
    path: str
    how: object
    """A status, "cut" (no reply), "short" (less than its Content-Length), "truncated" (half the JSON), "empty",
    or "page" (a proxy's login page, with status 200)."""
    times: float
    when: object
    headers: dict


class StandIn:
    """A subclass answers in `answer`, and words its errors in `error_body`."""

    def __init__(self):
        self.requests = []
        self.faults = []
        self.statuses = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, path, how, times=float("inf"), when=lambda request: True, headers=None):
        self.faults.append(Fault(path, how, times, when, headers or {}))

    def calls(self, path):
        return [request for request in self.requests if request.path.endswith(path)]

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            matches = (f for f in self.faults if f.times and request.path.endswith(f.path) and f.when(request))
            fault = next(matches, None)
            if fault:
                fault.times -= 1
            try:
                if fault and isinstance(fault.how, int):
                    # As a careless gateway might, it repeats the credentials.
                    message = f"Failed for {request.headers.get('Authorization')}"
                    raise RefusalError(fault.how, self.error_body(request, fault.how, message), fault.headers)
                reply = (200, _LOGIN_PAGE if fault and fault.how == "page" else self.answer(request), {})
            except RefusalError as refusal:
                reply = refusal.reply
            self.statuses.append(reply[0])
            return (*reply, fault and fault.how)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(content) if content.startswith((b"{", b"[")) else dict(parse_qsl(content.decode()))
        request = Request(self.command, address.path, dict(parse_qsl(address.query)), body, self.headers, time.time())
        status, reply, headers, damage = self.server.stand_in.reply_to(request)
        self.close_connection = damage in ("cut", "short")
        if damage == "cut":
            return
        whole = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        sent = whole[: len(whole) // 2] if damage in ("short", "truncated") else b"" if damage == "empty" else whole
        self.send_response(status)
        kind = "text/plain" if isinstance(reply, str) else "application/json"
        for name, value in {
            "Content-Type": kind,
            "Content-Length": len(whole if damage == "short" else sent),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(sent)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *arguments):
        """Requests are kept in the stand-in, and not printed."""
