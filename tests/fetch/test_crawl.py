import gzip
import re
import time

import pytest

from memex import index
from memex.fetch.many_pages import crawl
from memex.permissions import Permissions, Rule
from tests.support.programs import memex_json


@pytest.fixture(autouse=True)
def no_pause(configure):
    configure("[fetch]\ncrawl_delay = 0")


def page(site, path, *links):
    menu = "".join(f'<a href="{link}">link</a>' for link in links)
    return site.page(path, f"<nav>{menu}</nav><main><h1>{path}</h1><p>About {path}.</p></main>")


def sitemap(kind, *urls):
    return f'<?xml version="1.0"?><{kind}>{"".join(f"<url><loc>{url}</loc></url>" for url in urls)}</{kind}>'


def indexed(site):
    return sorted(document.origin.removeprefix(site.address) for document in index.documents(index.Scope()))


def test_links_are_followed_once_each_inside_the_manual(site, caller):
    start = page(site, "/docs/", "a.html#x", "index.html", "logo.png", "/blog/", "http://other.example/", "mailto:a@b")
    page(site, "/docs/a.html", "deep/b.html", "./", "gone.html")
    page(site, "/docs/deep/b.html", "../a.html")
    steps = []
    crawled = crawl(caller, start, 50, source="manual", progress=lambda done, expected: steps.append(done))
    assert indexed(site) == ["/docs/", "/docs/a.html", "/docs/deep/b.html"]
    assert len(site.paths) == len(set(site.paths))
    assert {document.source for document in index.documents(index.Scope())} == {"manual"}
    assert (steps, crawled.pages, crawled.skipped) == ([1, 2, 3], 3, 1)
    assert "gone.html: the server answered 404" in crawled.text
    assert "1 page outside /docs/" in crawled.text


def test_it_stops_at_the_limit_and_says_what_is_left(site, caller):
    start = page(site, "/", *(page(site, f"/{number}") for number in range(9)))
    assert "7 more pages" in crawl(caller, start, 3).text
    assert indexed(site) == ["/", "/0", "/1"]


def test_llms_txt_is_preferred_to_the_html_of_the_same_page(site, caller):
    site.page("/llms.txt", "# Docs\n- [A](/docs/a.md)\n", type="text/plain")
    site.page("/docs/a.md", "# A\n\nThe port is 9464.", type="text/markdown")
    text = crawl(caller, page(site, "/docs/", page(site, "/docs/a")), 9, questions=["which port"]).text
    assert indexed(site) == ["/docs/", "/docs/a.md"]
    assert "9464" in text


def test_sitemaps_lead_to_pages_that_nothing_links_to(site, caller):
    inner = site.page(
        "/part.xml.gz", gzip.compress(sitemap("urlset", page(site, "/lonely")).encode()), type="application/gzip"
    )
    site.page("/robots.txt", f"Sitemap: {site.page('/map', sitemap('sitemapindex', inner), type='text/xml')}")
    crawl(caller, page(site, "/"), 9)
    assert indexed(site) == ["/", "/lonely"]


def test_a_sitemap_can_be_the_start_and_is_not_itself_indexed(site, caller):
    crawl(caller, site.page("/maps/sitemap.xml", sitemap("urlset", page(site, "/docs/a")), type="text/xml"), 9)
    assert indexed(site) == ["/docs/a"]


def test_robots_txt_is_obeyed_also_through_redirects(site, caller, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    site.page("/robots.txt", "User-agent: *\nDisallow: /closed\nCrawl-delay: 2")
    site.page("/moved", status=302, location="/closed")
    crawl(caller, page(site, "/", page(site, "/closed"), "/moved", page(site, "/open")), 9)
    assert "/closed" not in site.paths
    assert indexed(site) == ["/", "/open"]
    assert pauses.count(2) == len(site.paths) - 2


def test_the_hosts_rules_hold_for_every_link(site, caller):
    vars(caller)["permissions"] = Permissions(urls=(Rule("deny", re.compile("/secret").search),))
    assert "denied" in crawl(caller, page(site, "/", page(site, "/secret")), 9).text
    assert "/secret" not in site.paths


def test_it_stops_when_the_server_asks_it_to(site, caller):
    start = page(site, "/", site.page("/a", status=429, retry_after=600), page(site, "/b"))
    assert "Stopped early" in crawl(caller, start, 9).text
    assert "/b" not in site.paths


def test_the_command_crawls(site, project):
    assert memex_json("fetch", page(site, "/", page(site, "/a")), "--crawl", 5)["pages"] == 2


def test_a_failing_robots_txt_forbids_the_rest(site, caller):
    site.page("/robots.txt", status=500)
    assert "robots.txt cannot be read" in crawl(caller, page(site, "/", page(site, "/a")), 9).text
    assert indexed(site) == ["/"]


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /*.pdf$", "/a.pdf", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a/open", "/a/open", True),
        ("User-agent: *\nDisallow: /\n\nUser-agent: Memex\n", "/a", True),
        ("User-agent: *\nDisallow: /a%2Fb", "/a/b", True),
        ("\ufeffUser-agent: *\r\nDisallow: /a\r\n", "/a", False),
    ],
)
def test_robots_txt_is_read_as_rfc_9309_has_it(site, caller, rules, path, allowed):
    site.page("/robots.txt", rules)
    crawl(caller, page(site, "/", page(site, path)), 9)
    assert (path in site.paths) is allowed


def test_the_links_likeliest_to_answer_each_question_are_followed_first(site, caller):
    topics = {f"/{number}": f"Part {number}" for number in range(20)} | {"/n": "Networking", "/billing": "More"}
    links = "".join(f'<li><a href="{page(site, path)}">{topic}</a>' for path, topic in topics.items())
    site.page("/n", '<h1>Networking</h1><p>See <a href="/p">proxy ports</a>.</p>')
    site.page("/p", "<h1>Proxy</h1><p>The network proxy listens on port 9464.</p>")
    questions = ["Which port has the network proxy?", "When is billing?"]
    assert "9464" in crawl(caller, site.page("/", f"<ul>{links}</ul>"), 4, questions=questions).text
    assert indexed(site) == ["/", "/billing", "/n", "/p"]


def test_another_manual_on_the_same_site_does_not_answer(site, caller):
    questions = ["Which port has the proxy?"]
    other = crawl(caller, site.page("/kiln/", "<h1>Kiln</h1><p>The proxy has port 9464.</p>"), 5, questions=questions)
    assert "9464" in other.text and "no answer" not in other.text
    text = crawl(caller, page(site, "/kettle/", "a"), 5, questions=questions).text
    assert "9464" not in text and "These pages may hold no answer to 'Which port" in text
