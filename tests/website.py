"""A site on loopback, whose answers a test can set."""

import mimetypes
import zlib
from typing import NamedTuple

from tests.serving import LoopbackServer, QuietHandler


class Seen(NamedTuple):
    path: str
    status: int
    headers: dict


def page(text, *links, head=""):
    return f"<html><head>{head}</head><nav>{''.join(f'<a href={link!r}>x</a>' for link in links)}</nav><p>{text}"


def redirect(to, status=301):
    return status, {"location": to}, ""


class Website(LoopbackServer):
    """A page is HTML, or a status, headers and a body, or a function that gives one of those."""

    def __init__(self):
        self.pages, self.seen = {}, []
        self.otherwise = lambda path: (404, {}, "")
        site = self

        class Handler(QuietHandler):
            def do_GET(self):  # noqa: N802
                found = site.pages.get(self.path) or site.otherwise(self.path)
                found = found() if callable(found) else found
                status, headers, body = (200, {}, found) if isinstance(found, str) else found
                body = body.encode() if isinstance(body, str) else body
                headers = {"content-type": "text/html", "etag": f'"{zlib.crc32(body)}"'} | headers
                pairs = (("if-none-match", "etag"), ("if-modified-since", "last-modified"))
                if status == 200 and any(headers.get(own) and self.headers[ask] == headers[own] for ask, own in pairs):
                    status, body = 304, b""
                site.seen.append(Seen(self.path, status, {name.lower(): v for name, v in self.headers.items()}))
                self.send_response(status)
                for name, value in ({"content-length": len(body)} | headers).items():
                    if value is not None:
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)
                self.close_connection = "content-length" in headers

        super().__init__(Handler)

    def show_folder(self, folder):
        self.pages = {}
        for path in (path for path in folder.rglob("*") if path.is_file()):
            kind = {"content-type": mimetypes.guess_type(path)[0]}
            self.pages[f"/{path.relative_to(folder)}".removesuffix("index.html")] = (200, kind, path.read_bytes())

    def downloads(self):
        """Since the last call."""
        seen, self.seen = self.seen, []
        return sorted(request.path for request in seen if request.status == 200)
