"""One request and its answer, ended at the deadline however slowly the bytes come."""

import os
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import certifi
import httpx
import truststore

from memex.errors import ConfigError
from memex.extract.formats import media_type
from memex.fetch import compression
from memex.fetch.addresses import Address, Route
from memex.fetch.deadline import Deadline
from memex.fetch.errors import FetchError, Unreachable
from memex.fetch.settings import FetchSettings

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_CONNECT_SECONDS = 10.0
_EXPLANATION_BYTES = 4096
_MEDIA = {"image": "an image", "audio": "a sound file", "video": "a video", "font": "a font"}


def send(
    request: httpx.Request, route: Route, settings: FetchSettings, deadline: Deadline
) -> tuple[httpx.Response, bytes]:
    """The response, and its decompressed body if it is a success or a short explanation."""
    addresses: list[Address | None] = list(route.addresses) or [None]
    while True:
        try:
            connect_seconds = min(deadline.left / len(addresses[:2]), _CONNECT_SECONDS)
            return _exchange(_pinned(request, addresses.pop(0)), route, settings, deadline, connect_seconds)
        except (httpx.HTTPError, OSError) as error:
            not_connected = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            if not (not_connected and addresses and deadline.left) or "certificate" in str(error).lower():
                raise _explained(error, route, deadline) from None


def _pinned(request: httpx.Request, address: Address | None) -> httpx.Request:
    if address is None:
        return request
    name = {"sni_hostname": request.url.raw_host.decode().rstrip(".")}
    return httpx.Request("GET", request.url.copy_with(host=str(address)), headers=request.headers, extensions=name)


def _exchange(
    request: httpx.Request, route: Route, settings: FetchSettings, deadline: Deadline, connect_seconds: float
) -> tuple[httpx.Response, bytes]:
    with _transport(route.proxy, settings) as transport, _cut_off(deadline) as trace:
        # The reads may wait a little longer than the deadline, so that it is always `_cut_off` that ends them.
        timeout = httpx.Timeout(deadline.left + 1, connect=max(connect_seconds, 0.001))
        request.extensions.update(timeout=timeout.as_dict(), trace=trace)
        response = transport.handle_request(request)
        body = _download(response, settings.max_bytes) if response.is_success or _explains(response) else b""
    if not deadline.left:
        raise httpx.ReadTimeout("A body with no stated length seems complete when it is cut off.")
    return response, compression.decompress(body, response.headers.get("content-encoding", ""), settings.max_bytes)


def _explains(response: httpx.Response) -> bool:
    """An API says in a few words of JSON what was wrong with a request."""
    headers = response.headers
    is_plain = "json" in headers.get("content-type", "") and "content-encoding" not in headers
    return response.is_error and is_plain and 0 < int(headers.get("content-length", 0)) <= _EXPLANATION_BYTES


def _download(response: httpx.Response, limit: int) -> bytes:
    kind = media_type(response.headers.get("content-type", ""))
    # Most servers call a TypeScript file video/mp2t.
    if kind != "video/mp2t" and (what := _MEDIA.get(kind.partition("/")[0])):
        raise FetchError(f"it is {what}, which has no text to index. Save it with `curl -o FILE` and open the file.")
    if int(response.headers.get("content-length", 0)) > limit:
        raise compression.too_large(limit)
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > limit:
            raise compression.too_large(limit)
    return bytes(body)


@contextmanager
def _cut_off(deadline: Deadline) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """A trace hook that shuts the connection at the deadline. httpx's time-outs start again with each byte."""
    watched: list[socket.socket] = []

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # TLS takes the descriptor away from the socket that it wraps, so keep another.
            watched.append(details["return_value"].get_extra_info("socket").dup())

    def shut() -> None:
        for connection in watched:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(deadline.left + 0.01, shut)
    timer.daemon = True
    timer.start()
    try:
        yield trace
    finally:
        timer.cancel()
        timer.join()
        for connection in watched:
            connection.close()


def _transport(proxy_url: str | None, settings: FetchSettings) -> httpx.BaseTransport:
    context = _trust(_ca_files(settings), os.environ.get("SSL_CERT_DIR"))
    try:
        is_secure = (proxy_url or "").startswith("https:")
        proxy = httpx.Proxy(proxy_url, ssl_context=context if is_secure else None) if proxy_url else None
        return httpx.HTTPTransport(verify=context, proxy=proxy)
    except (ValueError, httpx.InvalidURL):
        raise ConfigError("the proxy variable is not an http, https or socks5 URL. Correct it or unset it.") from None


def _ca_files(settings: FetchSettings) -> tuple[str, ...]:
    # A variable meant for another program may be stale. memex's own setting must be right.
    files = [file for name in _CA_VARIABLES if os.path.isfile(file := os.environ.get(name, ""))]
    return (*files, os.path.expanduser(settings.ca_file)) if settings.ca_file else tuple(files)


@lru_cache(maxsize=2)
def _trust(files: tuple[str, ...], folder: str | None) -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where(), folder or None)
    for file in files:
        try:
            context.load_verify_locations(file)
        except OSError:
            raise ConfigError(f"{file} cannot be read as PEM certificates. Correct the file or its path.") from None
    return context


def _explained(error: Exception, route: Route, deadline: Deadline) -> Exception:
    peer = "the proxy" if route.proxy else "the server"
    reason = str(error).rpartition("] ")[2].partition(" (_ssl")[0].rstrip(".")[:120] or "timed out"
    if "certificate" in str(error).lower():
        advice = "For a private CA, set SSL_CERT_FILE to its file."
        return FetchError(f"its certificate is not trusted ({reason}). {advice}")
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return Unreachable(f"cannot connect to {peer} ({reason}). Check the address and the network, then try again.")
    if not deadline.left:
        return deadline.passed("the server was still answering")
    if isinstance(error, httpx.ProxyError):
        return Unreachable(f"the proxy would not connect ({reason}). Check the proxy variables and their login.")
    return FetchError(f"{peer} broke off or garbled its answer. Try again.")
