import ipaddress
import socket

import pytest

from memex.caller import Caller
from tests.support.web import Site


@pytest.fixture
def site(names):
    with Site() as running:
        yield running


@pytest.fixture
def caller(project):
    return Caller(project)


class Names(dict):
    """A fake resolver and network: a name has the addresses that a test gives it, and no packet leaves loopback."""

    def __init__(self):
        self.connected = []
        self.lookups = 0


@pytest.fixture
def names(monkeypatch):
    table, resolve, connect = Names(), socket.getaddrinfo, socket.create_connection

    def getaddrinfo(host, port, *arguments, **options):
        if host == "127.0.0.1":
            return resolve(host, port, *arguments, **options)
        table.lookups += 1
        if host not in table:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        found = table[host]() if callable(table[host]) else table[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0)) for address in found.split()]

    def create_connection(address, *arguments, **options):
        table.connected.append(str(ipaddress.ip_address(address[0])))
        return connect(("127.0.0.1", address[1]), *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket, "create_connection", create_connection)
    return table
