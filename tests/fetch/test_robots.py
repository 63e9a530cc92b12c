import pytest

from memex.fetch.robots import parse

RULES = """
User-agent: other
Disallow: /

User-agent: *
Disallow: /private  # a comment
Allow: /private/open
Disallow: /*.pdf$
Disallow: /*?sort=
Crawl-delay: 1.5
Sitemap: https://example.com/map.xml
"""


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/a", True),
        ("/private/a", False),
        ("/private/open/a", True),
        ("/a.pdf", False),
        ("/a.pdfs", True),
        ("/a?sort=1", False),
    ],
)
def test_the_longest_matching_rule_decides(path, allowed):
    assert parse(RULES, "memex").allows(path) is allowed


def test_a_group_for_memex_replaces_the_general_one():
    assert parse(f"{RULES}\nUser-agent: Memex\nUser-agent: third\nDisallow:", "memex").allows("/private/a")


def test_the_delay_and_sitemaps_are_read():
    robots = parse(RULES, "memex")
    assert (robots.delay, robots.sitemaps) == (1.5, ("https://example.com/map.xml",))
