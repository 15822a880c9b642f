"""A proxy in front of the real engine: it injects faults, and can pose as Elasticsearch."""

import json
import re
from dataclasses import dataclass

import urllib3

from tests.serving import LoopbackServer, QuietHandler

DROP = "drop the connection"


@dataclass
class Call:
    method: str
    path: str
    body: bytes
    headers: dict
    # The client's end of the connection.
    port: int = 0

    @property
    def is_bulk(self):
        """Of chunks. Claims go to the state index."""
        return "/_bulk" in self.path and "-kb-state" not in self.path

    def actions(self):
        """Each bulk action's lines."""
        lines = iter(self.body.splitlines(keepends=True))
        return [line + next(lines) if not line.startswith(b'{"delete"') else line for line in lines]


def error(status, kind="injected_exception", reason="injected"):
    return status, {"error": {"type": kind, "reason": reason}, "status": status}


class Proxy(LoopbackServer):
    """`intercept(call)` may return a status, a body and perhaps headers, or DROP. Anything else goes to the engine."""

    def __init__(self, engine_url, *, as_elasticsearch=False, tls=None):
        self.calls = []
        self.intercept = lambda call: None
        self._engine_url = engine_url
        self._as_elasticsearch = as_elasticsearch
        self._engine_names_itself = False
        self._pool = urllib3.PoolManager(maxsize=16, retries=False)
        super().__init__(self._handler(), tls)

    @property
    def bulks(self):
        return [call for call in self.calls if call.is_bulk]

    def forward(self, call):
        kind = re.sub(r"vnd\.elasticsearch\+|;.*", "", call.headers.get("content-type", "application/json"))
        response = self._pool.request(
            call.method, self._engine_url + call.path, body=call.body or None, headers={"content-type": kind}
        )
        self._engine_names_itself |= "x-elastic-product" in response.headers
        return response.status, response.data

    def reject_items(self, call, verdict):
        """Forward a bulk request without the actions for which `verdict` gives an error."""
        actions = call.actions()
        verdicts = [verdict(action) for action in actions]
        accepted = b"".join(action for action, found in zip(actions, verdicts, strict=True) if not found)
        forwarded = Call(call.method, call.path, accepted, call.headers)
        items = iter(json.loads(self.forward(forwarded)[1])["items"] if accepted else ())
        return 200, {"errors": any(verdicts), "items": [{"index": v[1]} if v else next(items) for v in verdicts]}

    def _handler(self):
        proxy = self

        class Handler(QuietHandler):
            def answer(self):
                size = int(self.headers.get("content-length", 0))
                headers = {name.lower(): value for name, value in self.headers.items()}
                call = Call(self.command, self.path, self.rfile.read(size), headers, self.client_address[1])
                if len(call.body) == size:
                    proxy.calls.append(call)
                    outcome = proxy.intercept(call) or proxy.forward(call)
                if len(call.body) < size or outcome is DROP:
                    self.close_connection = True
                    return
                status, body, *more_headers = outcome
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                self.send_header("content-type", "application/json" if body.startswith((b"{", b"[")) else "text/html")
                for name, value in dict(*more_headers).items():
                    self.send_header(name, value)
                self.send_header("content-length", str(len(body)))
                # Elasticsearch names itself on every answer but a refused login or a denied request.
                if (proxy._as_elasticsearch or proxy._engine_names_itself) and status not in (401, 403):
                    self.send_header("X-Elastic-Product", "Elasticsearch")
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_CONNECT = answer  # noqa: N815

        return Handler
