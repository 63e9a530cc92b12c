import gzip
import shutil
import ssl
import subprocess
import sys
import time
import tracemalloc
import zlib
from email.utils import formatdate

import brotli
import pytest

from memex.errors import BadInput, ConfigError, MemexError, Refused
from memex.fetch.errors import FetchError, Unreachable
from memex.fetch.one_page import fetch
from tests.support.web import Site

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PUBLIC = "93.184.216.34"
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=4),
    "zstd": zstd.compress,
}


@pytest.fixture
def proxy(site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.address)
    return site


@pytest.mark.parametrize("coding", PACKERS)
def test_compressed_pages_are_read(site, caller, coding):
    url = site.page("/", PACKERS[coding](b"<p>unpacked</p>"), content_encoding=coding)
    assert "unpacked" in fetch(caller, url).text
    assert coding in site.seen[0].headers["Accept-Encoding"]


@pytest.mark.parametrize("coding", PACKERS)
def test_compressed_data_that_is_cut_short_is_not_taken_for_a_page(site, caller, coding):
    packed = PACKERS[coding](" ".join(map(str, range(9000))).encode())
    with pytest.raises(FetchError, match="cut short"):
        fetch(caller, site.page("/", packed[:-200], content_encoding=coding))


@pytest.mark.parametrize("coding", PACKERS)
def test_a_bomb_is_refused_without_being_inflated(site, caller, configure, coding):
    configure("[fetch]\nmax_bytes = 1048576")
    url = site.page("/", PACKERS[coding](bytes(64 << 20)), content_encoding=coding)
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match="limit of 1 MiB after decompression"):
            fetch(caller, url)
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("length", [5000, None])
def test_a_page_past_the_limit_is_refused_whether_or_not_it_states_its_length(site, caller, configure, length):
    configure("[fetch]\nmax_bytes = 1000")
    with pytest.raises(Refused, match="max_bytes"):
        fetch(caller, site.page("/", "x" * 5000, content_length=length))


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_slow_drip_ends_at_the_time_limit(site, caller, configure, start):
    def drip(exchange):
        exchange.wfile.write(start)
        while not site.closed.wait(0.05):
            exchange.wfile.write(b"x")

    configure("[fetch]\ntimeout = 1")
    with pytest.raises(Refused, match="time limit of 1 s"):
        fetch(caller, site.route("/", drip))


def test_a_body_that_breaks_off_is_an_error(site, caller):
    with pytest.raises(FetchError, match="broke off"):
        fetch(caller, site.page("/", "<p>half", content_length=500))


def test_ten_redirects_are_followed_and_eleven_are_not(site, caller):
    site.page("/0", "arrived")
    for number in range(1, 12):
        site.page(f"/{number}", status=302, location=f"/{number - 1}")
    assert "arrived" in fetch(caller, site.url("/10")).text
    with pytest.raises(Refused, match="limit of 10"):
        fetch(caller, site.url("/11"))


def test_a_cookie_set_by_a_redirect_is_sent_back(site, caller):
    def gate(exchange):
        if exchange.headers["Cookie"] == "seen=1":
            return exchange.reply("inside")
        return exchange.reply(status=302, location="/", set_cookie="seen=1")

    assert "inside" in fetch(caller, site.route("/", gate)).text


def test_a_page_that_only_refreshes_is_followed(site, caller):
    site.page("/new", "arrived")
    assert "arrived" in fetch(caller, site.page("/", '<meta http-equiv="Refresh" content="0; URL=new">Moved')).text


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(site, caller, as_date):
    ready = int(time.time()) + 1

    def busy(exchange):
        if len(site.seen) > 1 and time.time() >= ready:
            return exchange.reply("served")
        return exchange.reply(status=429, retry_after=formatdate(ready, usegmt=True) if as_date else 1)

    assert "served" in fetch(caller, site.route("/", busy)).text
    assert len(site.seen) == 2


def test_a_pause_longer_than_the_time_limit_is_reported_at_once(site, caller):
    with pytest.raises(FetchError, match=r"429.*in 3600 s"):
        fetch(caller, site.page("/", status=429, retry_after=3600))
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/hosts",
        "ftp://example.com/a",
        "data:text/plain,a",
        "",
        "http://",
        "http://[",
        "http://a:99999/",
        "/tmp/a",
    ],
)
def test_only_http_and_https_are_fetched(caller, names, url):
    with pytest.raises(BadInput):
        fetch(caller, url)
    assert not names.connected


def test_a_redirect_to_another_scheme_is_refused(site, caller):
    with pytest.raises(Refused, match="not an http"):
        fetch(caller, site.page("/", status=302, location="file:///etc/hosts"))


@pytest.mark.parametrize(
    "host",
    [
        "169.254.169.254",
        "2852039166",
        "0xa9.0xfe.0xa9.0xfe",
        "[::ffff:169.254.169.254]",
        "[fe80::1]",
        "[fd00:ec2::254]",
        "sly.example",
    ],
)
@pytest.mark.parametrize("proxied", [False, True])
def test_link_local_addresses_are_refused_in_any_spelling(site, caller, names, monkeypatch, host, proxied):
    names["sly.example"] = "169.254.1.1"
    if proxied:
        monkeypatch.setenv("http_proxy", site.address)
    with pytest.raises(Refused, match="link-local"):
        fetch(caller, f"http://{host}:{site.port}/")
    assert not names.connected


def test_a_private_address_works_when_asked_for(site, caller, names):
    names["wiki.example"] = "10.1.2.3"
    site.page("/", status=302, location=site.page("/home", "intranet"))
    assert "intranet" in fetch(caller, f"http://wiki.example:{site.port}/").text
    assert names.connected == ["10.1.2.3", "127.0.0.1"]
    assert site.seen[0].host == f"wiki.example:{site.port}"


@pytest.mark.parametrize("inner", ["127.0.0.1", "localhost", "0.0.0.0", "192.168.0.1", "wiki.example", "[::1]"])
@pytest.mark.parametrize("by_refresh", [False, True])
def test_a_public_site_cannot_lead_to_a_private_address(site, caller, names, inner, by_refresh):
    names.update({"public.example": PUBLIC, "wiki.example": "10.1.2.3"})
    target = f"http://{inner}:{site.port}/admin"
    if by_refresh:
        site.page("/", f'<meta http-equiv="refresh" content="0;url={target}">')
    else:
        site.page("/", status=302, location=target)
    with pytest.raises(Refused, match="private address"):
        fetch(caller, f"http://public.example:{site.port}/")
    assert names.connected == [PUBLIC]


def test_a_name_that_changes_its_address_is_judged_on_the_one_connected_to(site, caller, names):
    names["shifty.example"] = iter([PUBLIC, "10.0.0.1"]).__next__
    site.page("/", status=302, location="/admin")
    with pytest.raises(Refused, match="private address"):
        fetch(caller, f"http://shifty.example:{site.port}/")
    assert (names.connected, names.lookups) == ([PUBLIC], 2)


def test_through_a_proxy_a_name_need_not_resolve(proxy, caller):
    proxy.page("/a", "by proxy")
    assert "by proxy" in fetch(caller, "http://docs.example/a").text
    assert (proxy.seen[0].host, proxy.seen[0].proxied) == ("docs.example", True)


def test_through_a_proxy_a_remote_name_cannot_lead_to_loopback(proxy, caller):
    proxy.page("/a", status=302, location=proxy.url("/admin"))
    with pytest.raises(Refused, match="private address"):
        fetch(caller, "http://docs.example/a")


@pytest.mark.parametrize(
    ("host", "exempt"), [("a.wiki.example", ".wiki.example"), ("10.1.2.3", "x, 10.0.0.0/8"), ("localhost", "")]
)
def test_no_proxy_and_loopback_go_direct(proxy, caller, names, monkeypatch, host, exempt):
    names["a.wiki.example"] = "10.1.2.3"
    monkeypatch.setenv("no_proxy", exempt)
    proxy.page("/", "direct")
    fetch(caller, f"http://{host}:{proxy.port}/")
    assert not proxy.seen[0].proxied


def test_a_proxy_variable_that_is_wrong_is_named(caller, names, monkeypatch):
    monkeypatch.setenv("http_proxy", "gopher://me:hunter2@proxy.example")
    with pytest.raises(ConfigError, match="proxy variable") as failure:
        fetch(caller, "http://docs.example/")
    assert "hunter2" not in str(failure.value)


def test_an_unknown_name_is_named(caller, names):
    with pytest.raises(Unreachable, match=r"nowhere.example was not found"):
        fetch(caller, "nowhere.example/docs")


def test_a_github_blob_link_reads_the_raw_file(proxy, caller):
    proxy.page("/owner/repo/main/src/app.py", "".join(f"x{n} = {n}\n" for n in range(1, 900)), type="text/plain")
    fetched = fetch(caller, "http://github.com/owner/repo/blob/main/src/app.py?plain=1#L500-L501")
    assert proxy.seen[0].host == "raw.githubusercontent.com"
    assert "```\nx500 = 500\nx501 = 501\n```" in fetched.text


def test_a_login_goes_only_to_its_own_server(proxy, caller):
    proxy.page("/a", status=302, location="/b")
    proxy.page("/b", status=302, location="http://other.example/c")
    proxy.page("/c", "arrived")
    fetch(caller, "http://me:p%40ss@docs.example/a")
    assert [request.headers["Authorization"] for request in proxy.seen] == ["Basic bWU6cEBzcw=="] * 2 + [None]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
def test_a_private_authority_is_trusted_once_named_and_only_for_its_own_name(
    caller, names, tmp_path, monkeypatch, variable
):
    certificate, key = tmp_path / "ca.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=wiki.example"
    options = ["-addext", "subjectAltName=DNS:wiki.example", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *options], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    names.update({"wiki.example": "10.1.2.3", "other.example": "10.1.2.3"})
    with Site(tls) as site:
        site.page("/", "over TLS")
        with pytest.raises(MemexError, match=r"certificate is not trusted.*SSL_CERT_FILE"):
            fetch(caller, f"https://wiki.example:{site.port}/")
        monkeypatch.setenv(variable, str(certificate))
        assert "over TLS" in fetch(caller, f"https://wiki.example:{site.port}/").text
        with pytest.raises(MemexError, match="certificate is not trusted"):
            fetch(caller, f"https://other.example:{site.port}/")
        with Site() as proxy:
            monkeypatch.setenv("HTTPS_PROXY", f"http://me:pw@127.0.0.1:{proxy.port}")
            names.clear()
            assert "Offline" not in fetch(caller, f"https://wiki.example:{site.port}/").text
            assert proxy.seen[0].headers["Proxy-Authorization"] == "Basic bWU6cHc="


def test_slow_extraction_ends_at_the_time_limit(site, caller, configure):
    configure("[fetch]\ntimeout = 2")
    with pytest.raises(Refused, match="time limit of 2 s passed while its text"):
        fetch(caller, site.page("/", b"<p>word</p>" * 2_000_000))
