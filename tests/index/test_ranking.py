"""A passage is ranked by its document too."""

from urllib.parse import quote

import pytest

from memex import index
from memex.index.adding import index_paths
from memex.index.finding import retrieval
from memex.lookup.search import search
from tests.index.source.files import write
from tests.support.index import finished_run, here, hits, put, snippets

PROSE = "Nothing of note is said in this sentence. " * 30


def test_the_page_titled_by_a_name_comes_before_pages_that_repeat_it():
    for number in range(40):
        put(f"# Deleting walrus pools, part {number}\n\nA walrus pool, the walrus pool and each walrus pool.")
    put(f"# Walrus pools\n\nA walrus pool is a place to swim. {PROSE}", "about")
    (first, *_) = hits("What is a walrus pool?")
    assert first.origin == "about"
    assert first.snippet.startswith("A walrus pool is a place to swim.")


def test_the_product_may_be_named_only_by_the_address_or_the_source():
    for product in ("otter", "heron", "stoat"):
        put("# Limits\n\nA request may take a minute.", f"https://x.test/{product}/latest/limits", kind=index.PAGE)
        put("# Retries\n\nA call is tried again.", f"{len(product)} {product[::-1]}", source=f"{product}-docs")
    assert "/heron/" in hits("How long may a heron request take?")[0].origin
    assert hits("Are stoat calls tried again?")[0].source == "stoat-docs"


def test_of_two_equal_passages_the_one_in_a_document_on_the_subject_comes_first():
    for origin, others in (("aside", "Badgers dig."), ("subject", "A lease is signed."), ("aside too", "Moles dig.")):
        put("# One\n\nRenew a lease in May.\n\n" + f"# More\n\n{others}\n\n" * 5, origin)
    assert hits("renew a lease")[0].origin == "subject"


@pytest.mark.parametrize(
    ("folder", "file", "link"),
    [
        ("/docs/", "{}.md", "../reference/{}.md#top"),
        ("/docs/", "{}.md", "../reference/{}.html"),
        ("https://x.test/", "{}/", "/reference/{}/index.html"),
    ],
)
@pytest.mark.parametrize("wanted", ["heron", "stoat"])
def test_of_two_equal_pages_the_one_that_others_point_to_for_the_subject_comes_first(folder, file, link, wanted):
    for name in ("heron", "stoat"):
        put("# Keys\n\nA key is rotated yearly.", f"{folder}reference/{file.format(name)}", kind=index.PAGE)
    pointer = f"# Setup\n\n{PROSE}To have a key rotated, see [this]({link.format(wanted)}) or [that](//[heron/heron)."
    put(pointer, f"{folder}guide/setup.md", kind=index.PAGE)
    assert wanted in hits("when is a key rotated")[0].origin


def test_a_page_that_lacks_only_the_rarest_word_is_found(monkeypatch):
    monkeypatch.setattr(retrieval, "SCORED", 60)
    put("".join(f"# Trip {n}\n\nPack a laptop. {PROSE}\n\n" for n in range(40)))
    put("".join(f"# Part {n}\n\n{('Test it.', 'A state.', 'The machine.')[n % 3]}\n\n" for n in range(210)))
    put("# Testing state machines locally\n\nYou can test a state machine on your own computer.", "local")
    put("# Rest\n\n" + "## More\n\nNothing.\n\n" * 900)
    assert hits("Can I test state machines on my laptop?")[0].origin == "local"


def test_a_page_that_opens_with_the_subject_comes_before_one_that_only_has_a_section_on_it():
    section = "## Limits\n\nA lease lasts a year.\n\n"
    put(f"# One\n\nBadgers dig.\n\n## Two\n\n{PROSE}\n\n## Three\n\nSign a lease.\n\n{section}", "aside")
    put(f"# One\n\nSign a lease.\n\n## Two\n\n{PROSE}\n\n## Three\n\nBadgers dig.\n\n{section}", "subject")
    assert hits("how long does a lease last")[0].origin == "subject"


def test_one_document_does_not_fill_the_reply():
    put("# Leases\n\n" + "".join(f"## Part {n}\n\nRenew a lease early.\n\n" for n in range(8)), "long")
    put("# Rent\n\nRenew a lease early.", "short")
    put("# Other\n\n" + "## More\n\nNothing.\n\n" * 8)
    assert "short" in [hit.origin for hit in hits("renew a lease early")]


def test_a_table_of_contents_comes_after_the_page_that_it_lists():
    put("- [Rotating keys by hand](guide/security/rotating-keys-by-hand.md)\n", "contents")
    put("- Rotating keys by hand\n", "page")
    assert hits("rotating keys")[0].origin == "page"


def test_a_query_of_signs_is_searched_as_it_is_written():
    put("plain words")
    put(f"{PROSE}\nhalf = total // 2\n{PROSE}")
    put("x // y", project="other")
    assert [shown.split("\n")[:2] for shown in snippets('"//"')] == [["…", "half = total // 2"]]
    assert snippets("?.") == []


def test_a_run_is_labelled_with_its_age_and_without_its_password():
    finished_run("a walrus\n", command="mysql --password hunter")
    reply = search(here(), ["walrus"]).text
    assert "lines 1-1, just now" in reply
    assert "hunter" not in reply


def _pages_on_errors():
    for number in range(40):
        put(f"# Connection errors {number}\n\nThe database connection failed.\n\n## Causes\n\nA connection error.")
    put("# Rest\n\n" + "## More\n\nNothing.\n\n" * 1500)


@pytest.mark.parametrize("code", ["E4417", "ts2345", "ECONNRESET", "ORA-00942", "ERR_BAD_PEER", "0x80070005"])
def test_the_only_log_with_an_error_code_is_shown_among_pages_with_the_other_words(code):
    _pages_on_errors()
    finished_run("step done\n" * 50 + f"fatal: {code} from upstream\n" + "step done\n" * 50)
    for query in (f"error {code}", f"why has the database connection failed with error {code}?"):
        found = snippets(query)
        assert sum(code in snippet for snippet in found) == 1
    assert any(code in hit.snippet for hit in search(here(), [query, "nothing"]).hits)


def test_a_passage_with_an_error_code_stays_out_if_it_is_excluded_or_in_another_project():
    put("fatal: E4417 from upstream")
    put("fatal: E4417 from elsewhere", project="other")
    _pages_on_errors()
    assert snippets("database connection error E4417")[1] == "fatal: E4417 from upstream"
    assert not any("E4417" in snippet for snippet in snippets("database connection error E4417 -upstream"))


def test_another_projects_passages_do_not_crowd_a_page_out(monkeypatch):
    monkeypatch.setattr(retrieval, "SCORED", 60)
    put("".join(f"# Trip {n}\n\nPack a laptop. {PROSE}\n\n" for n in range(40)))
    put("# Test state machine\n\nElsewhere.\n\n" * 200, project="other")
    put("".join(f"# Part {n}\n\n{('Test it.', 'A state.', 'The machine.')[n % 3]}\n\n" for n in range(210)))
    put("# Working locally\n\nYou can test state machines on your own computer.", "local")
    put("# Rest\n\n" + "## More\n\nNothing.\n\n" * 900)
    assert hits("Can I test state machines on my laptop?")[0].origin == "local"


@pytest.mark.parametrize("name", ["pools?view=net-8.0&tabs=linux&from=/a/b-c-d", "%D0%9F%D1%83%D0%BB%D1%8B"])
def test_a_query_string_or_percent_signs_do_not_make_a_pages_name_long(name):
    for each in ("old-outpost-notes", name):
        put("# Sockets\n\nTen sockets are kept.", f"https://x.test/{each}", kind=index.PAGE)
    assert hits("sockets kept")[0].origin.endswith(name)


@pytest.mark.parametrize("wanted", ["grey heron", "grey stoat"])
def test_a_link_with_percent_signs_counts_for_its_page(wanted):
    for name in ("grey heron", "grey stoat"):
        put("# Keys\n\nA key is rotated yearly.", f"/docs/{name}.md", kind=index.PAGE)
    put(f"# Setup\n\n{PROSE}To have a key rotated, see [this]({quote(wanted)}.md).", "/docs/setup.md", kind=index.PAGE)
    assert wanted in hits("when is a key rotated")[0].origin


@pytest.mark.parametrize(
    "question", ["What is a report group in Otter?", "What are Otter report groups for?", "Explain report groups"]
)
def test_the_page_on_a_subject_comes_before_pages_on_doing_something_to_it(question):
    for verb in ("tagging", "deleting", "sharing"):
        text = f"# {verb.title()} a report group in Otter\n\nOtter has a page on {verb} a report group. {PROSE}"
        put(f"{text}\n\n## Steps\n\nChoose the report group.", f"/otter/{verb}-report-group.md", kind=index.PAGE)
    text = f"# Working with report groups\n\nA *report group* contains test reports. Otter keeps them. {PROSE}"
    put(f"{text}\n\n## Topics\n\nSee below.", "/otter/report-group.md", kind=index.PAGE)
    assert snippets(question)[0].startswith("A *report group* contains test reports.")


def test_a_products_introduction_is_found_though_its_name_is_everywhere(monkeypatch):
    monkeypatch.setattr(retrieval, "COUNTED", 20)
    for number in range(60):
        put(f"# OQS keys {number}\n\nOQS keys are OQS's own.\n\n## OQS\n\nUse OQS.")
    put(f"# What is Otter Queue Service?\n\nOtter Queue Service (OQS) is a queue. {PROSE}", "welcome")
    assert hits("What is OQS?")[0].origin == "welcome"


def test_a_limit_is_found_in_its_row_among_pages_on_the_subject(monkeypatch):
    monkeypatch.setattr(retrieval, "SCORED", 60)
    for number in range(60):
        put(f"# Mounting {number}\n\nMount a file system.\n\n## Access points\n\nChoose one of the file system.")
    rows = "".join(f"| Other thing {number} | {number} |\n" for number in range(100))
    put("# Rest\n\n" + "## More\n\nNothing.\n\n" * 900)
    put(f"# Quotas\n\n| Resource | Maximum |\n|---|---|\n{rows}| Access points for each file system | 120 |\n{rows}")
    assert (
        "| Access points for each file system | 120 |" in snippets("How many access points can a file system have?")[0]
    )


def test_a_short_text_that_is_whole_loses_nothing_by_being_short():
    put(f"Renew the lease in May. {PROSE[:210]}", "long")
    put("Renew the lease in May.", "short")
    assert hits("renew lease")[0].origin == "short"


@pytest.mark.parametrize("heading", ["Delimiters", "Quotation marks"])
def test_a_heading_that_only_contains_limit_or_quota_announces_no_limits(heading):
    put(f"# Otterdb\n\n## Shapes\n\nA table has 512 columns. {PROSE}", "answer")
    put(f"# Otterdb\n\n## {heading}\n\nA table has 1 sign between columns. {PROSE}", "other")
    assert hits("How many columns has a table?")[0].origin == "answer"


def test_better_pages_outside_the_path_do_not_spoil_the_order_inside_it(project):
    outside = {f"old/{number}.md": f"# Care\n\n{'Walrus pool drain. ' * 3}{PROSE}" for number in range(12)}
    apart = f"# Care\n\nA walrus swims. It has one or another pool. That has some kind of a drain. {PROSE}"
    close = f"# Care\n\n{PROSE[:84]}Open the walrus pool drain. {PROSE}"
    write(project, outside | {"new/apart.md": apart, "new/close.md": close})
    index_paths(here(), ["old", "new"])
    found = search(here(), ["walrus pool drain"], path="new", limit=2).text
    assert found.index("close.md") < found.index("apart.md")
