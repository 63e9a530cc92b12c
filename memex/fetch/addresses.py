"""Which address a request goes to, and whether it may."""

import socket
import threading
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from memex.errors import Refused
from memex.fetch.errors import Unreachable

Address = IPv4Address | IPv6Address

# Two clouds keep their metadata service outside the link-local ranges.
_METADATA = (ip_address("fd00:ec2::254"), ip_address("100.100.100.200"))
_CARRIES_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
PROXIED_LOOKUP_SECONDS = 2.0


@dataclass(frozen=True)
class Route:
    public: bool
    addresses: tuple[Address, ...] = ()
    """A second lookup could give an address that was not checked, so the request goes to these and not to the name."""
    proxy: str | None = None


def route(url: httpx.URL, *, public_only: bool, seconds: float) -> Route:
    host = url.raw_host.decode().rstrip(".")
    literal = _literal(host)
    proxy = None if literal and literal[0].is_loopback else _proxy(url, literal)
    found = literal or _lookup(url.raw_host.decode(), min(seconds, PROXIED_LOOKUP_SECONDS) if proxy else seconds)
    if not found and not proxy:
        raise Unreachable(f"the name {host} was not found. Check its spelling, the network and the proxy variables.")
    objections = [_objection(address, public_only) for address in found]
    allowed = tuple(address for address, objection in zip(found, objections, strict=True) if not objection)
    # A proxy picks the address itself, so all of them must be fit.
    if any(objections) and (proxy or not allowed):
        raise Refused(next(filter(None, objections)))
    public = not allowed or any(_plain(address).is_global for address in allowed)
    return Route(public, proxy=proxy) if proxy else Route(public, allowed)


def _plain(address: Address) -> Address:
    return IPv4Address(int(address) & 0xFFFFFFFF) if any(address in net for net in _CARRIES_IPV4) else address


def _objection(address: Address, public_only: bool) -> str:
    address = _plain(address)
    if address.is_link_local or address.is_multicast or address in _METADATA:
        return f"{address} is a link-local or metadata address, which memex never fetches. Use another URL."
    if public_only and not address.is_global:
        return f"a public site led to the private address {address}. If you mean to read that, ask for it directly."
    return ""


def _literal(host: str) -> tuple[Address, ...]:
    """What `host` means without a lookup, in any spelling that a resolver accepts, such as 0x7f.1."""
    if host == "localhost" or host.endswith(".localhost"):
        return ip_address("127.0.0.1"), ip_address("::1")
    with suppress(ValueError):
        return (ip_address(host),)
    with suppress(OSError):
        return (ip_address(socket.inet_aton(host)),)
    return ()


def _lookup(host: str, seconds: float) -> tuple[Address, ...]:
    found: list[Address] = []

    def ask() -> None:
        with suppress(OSError, ValueError):
            found.extend([ip_address(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)])

    # The resolver takes no time-out, so a late answer is left to arrive unseen.
    resolver = threading.Thread(target=ask, daemon=True)
    resolver.start()
    resolver.join(seconds)
    return tuple(dict.fromkeys(found))


def _proxy(url: httpx.URL, literal: tuple[Address, ...]) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    for entry in proxies.get("no", "").split(","):
        entry = entry.strip()
        if entry == "*" or (entry.startswith("*.") and url.host.endswith(entry[1:])):
            return None
        with suppress(ValueError):
            if any(address in ip_network(entry, strict=False) for address in literal):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"
