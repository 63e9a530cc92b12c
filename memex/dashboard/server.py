"""Serving the dashboard. It only reads, and answers only to names that cannot be another site's."""

import hmac
import ipaddress
import json
import secrets
import socket
import socketserver
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, quote, unquote, urlsplit

from memex import files, paths
from memex.dashboard import data, page
from memex.dashboard.settings import DashboardSettings
from memex.errors import BadInput, MemexError, NotFound, Refused
from memex.memory import dream_runs
from memex.memory.storage import banks
from memex.memory.storage.bank_folder import USER
from memex.store import refs, runs
from memex.text.encoding import read_text
from memex.text.secrets import mask

LOCAL = ("127.0.0.1", "::1", "localhost")
SHORTEST_TOKEN = 8
_TEXT, _JSON = "text/plain", "application/json"


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, settings: DashboardSettings) -> None:
        check(settings)
        self.settings = replace(settings, token=settings.token or own_token())
        self.open_paths = () if settings.token else ("/health",)
        self.address_family = socket.AF_INET6 if ":" in settings.bind else socket.AF_INET
        try:
            super().__init__((settings.bind, settings.port), _Handler)
        except OSError as error:
            where = f"{settings.bind} port {settings.port}"
            raise Refused(
                f"Cannot listen on {where}: {error.strerror}. Choose another with --port or --bind."
            ) from None

    @property
    def url(self) -> str:
        return link(replace(self.settings, port=self.server_address[1]))


def link(settings: DashboardSettings) -> str:
    """The address that opens the dashboard, with its token."""
    host = f"[{settings.bind}]" if ":" in settings.bind else settings.bind
    return f"http://{host}:{settings.port}/?token={quote(settings.token or own_token(), safe='')}"


def own_token() -> str:
    """Any program on the machine can reach a local port. The token is in the data folder, which the sandbox hides."""
    file = paths.private_dir() / "dashboard-token"
    with files.locked(file.with_suffix(".lock")):
        if not file.exists() or not file.read_bytes().strip():
            files.write_atomic(file, secrets.token_urlsafe(24).encode())
        return read_text(file).strip()


def check(settings: DashboardSettings) -> None:
    if settings.bind not in LOCAL and len(settings.token) < SHORTEST_TOKEN:
        raise Refused(
            f"Others could read your logs and notes on {settings.bind or 'every address'}, so it needs a token of "
            f"{SHORTEST_TOKEN} characters or more. Set `token` under [dashboard], or MEMEX_DASHBOARD_TOKEN."
        )


def is_our_name(header: str, settings: DashboardSettings) -> bool:
    """A web page can point a name of its own at this machine, and would then be allowed to read the answers."""
    try:
        name = urlsplit(f"//{header}").hostname or ""
        if "@" not in header and name in (*LOCAL, *(host.lower() for host in settings.hosts)):
            return True
        is_own = name in (settings.bind.lower(), socket.gethostname().lower())
        return settings.bind not in LOCAL and (is_own or bool(ipaddress.ip_address(name)))
    except ValueError:
        return False


def content(path: str, token: str) -> tuple[str, Iterable[str]]:
    match [unquote(part) for part in path.split("/")[1:]]:
        case [""]:
            return "text/html", [page.render(data.gather(), token=token)]
        case ["api", "data.json"]:
            return _JSON, [json.dumps(data.gather())]
        case ["health"]:
            return _JSON, ['{"status": "ok"}']
        case ["report", name, file] if (bank := banks.named(name)).kind != USER:
            if report := dream_runs.report_file(bank, file):
                return _TEXT, [mask(read_text(report))]
        case ["log", ref]:
            return _TEXT, data.masked_log(runs.load(refs.parse(ref)[0]))
    raise NotFound("There is no such page. The dashboard is at /.")


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        settings, (path, _, query) = self.server.settings, self.path.partition("?")
        if not is_our_name(self.headers.get("Host", ""), settings):
            return self._say(HTTPStatus.FORBIDDEN, "Unknown host name. Add it to `hosts` under [dashboard].")
        if path not in self.server.open_paths and not self._has_token(query):
            return self._say(HTTPStatus.UNAUTHORIZED, "This needs its token. `memex dashboard --link` prints the link.")
        try:
            kind, pieces = content(path, settings.token)
        except (NotFound, BadInput) as error:
            return self._say(HTTPStatus.NOT_FOUND, str(error))
        except (MemexError, OSError) as error:
            return self._say(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        return self._send(HTTPStatus.OK, kind, pieces)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """An address may hold the token."""

    def _has_token(self, query: str) -> bool:
        """A browser sends a cookie to every port of a host, so the page's links carry the token instead."""
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        offered = [*parse_qs(query).get("token", []), bearer]
        return any(hmac.compare_digest(each.encode(), self.server.settings.token.encode()) for each in offered)

    def _say(self, status: HTTPStatus, message: str) -> None:
        self._send(status, _TEXT, [f"{message}\n"])

    def _send(self, status: HTTPStatus, kind: str, pieces: Iterable[str]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Security-Policy", f"{page.POLICY}; frame-ancestors 'none'")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "no-referrer")
        self.send_header("Cache-Control", "no-store")
        with suppress(OSError):
            self.end_headers()
            for piece in () if self.command == "HEAD" else pieces:
                self.wfile.write(piece.encode(errors="replace"))
