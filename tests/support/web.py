"""A web site on loopback that is also a proxy for itself.

    with Site() as site:
        site.folder("/3/", "/usr/share/doc/python3.11/html")
        site.page("/old", status=301, location="/3/index.html")
        site.url("/old")    # http://127.0.0.1:PORT/old
        site.proxy_env      # with these variables, http://docs.example.com/old is served here too

As a proxy it never leaves loopback: whatever host is named, this site answers, and a tunnel goes to
the named port on 127.0.0.1.
"""

import contextlib
import mimetypes
import select
import socket
import ssl
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class Seen:
    host: str
    path: str
    headers: Message
    proxied: bool


class Exchange(BaseHTTPRequestHandler):
    """What a route is given: `headers`, `reply`, and `wfile` for answers that break the rules."""

    def do_GET(self):
        site, target = self.server.site, urlsplit(self.path)
        path = target.path + (f"?{target.query}" if target.query else "")
        site.seen.append(Seen(self.headers.get("Host", ""), path, self.headers, bool(target.netloc)))
        route = site.routes.get(path) or site.routes.get(target.path)
        with contextlib.suppress(ConnectionError):
            route(self) if route else self._file(unquote(target.path))

    def do_CONNECT(self):
        self.server.site.seen.append(Seen(self.path, "", self.headers, True))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as inner:
            self.wfile.write(b"HTTP/1.0 200 Connected\r\n\r\n")
            other = {inner: self.connection, self.connection: inner}
            with contextlib.suppress(ConnectionError):
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65_536):
                    other[ready].sendall(data)

    def reply(self, body=b"", *, status=200, type="text/html", **headers):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"content_type": type, "content_length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-").title(), str(value))
        self.end_headers()
        self.wfile.write(body)

    def _file(self, path):
        for prefix, folder in self.server.site.folders.items():
            file = folder / path.removeprefix(prefix).lstrip("/")
            file = file / "index.html" if file.is_dir() else file
            if path.startswith(prefix) and ".." not in file.parts and file.is_file():
                return self.reply(file.read_bytes(), type=mimetypes.guess_type(file)[0] or "application/octet-stream")
        return self.reply("<h1>Not found</h1>", status=404)

    def log_message(self, *arguments):
        pass


class Site:
    def __init__(self, tls: ssl.SSLContext | None = None, port: int = 0) -> None:
        self.routes, self.folders, self.seen = {}, {}, []
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), Exchange)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.proxy_env = {"http_proxy": self.address, "HTTP_PROXY": self.address}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self._server.shutdown()
            self._server.server_close()

    def url(self, path="/"):
        return self.address + path

    def route(self, path, answer):
        """Have `answer(exchange)` serve `path`, and give its URL."""
        self.routes[path] = answer
        return self.url(path)

    def page(self, path, body=b"", **options):
        """Serve fixed content. Options are `status`, `type` and headers such as `retry_after`."""
        return self.route(path, lambda exchange: exchange.reply(body, **options))

    def folder(self, prefix, folder):
        self.folders[prefix] = Path(folder)
        return self.url(prefix)

    @property
    def paths(self):
        return [request.path for request in self.seen]
