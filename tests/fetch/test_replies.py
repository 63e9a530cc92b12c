import json
import re
import time
import zlib

import pytest

from memex import index
from memex.errors import MemexError, Refused
from memex.fetch import cache, failed_urls
from memex.fetch.one_page import fetch
from memex.hosts import rule_files
from memex.lookup.search import search
from memex.text.budget import size
from tests.extract.documents import deck, saved
from tests.support.programs import memex, memex_json

SAMPLE = "client = Client(attempts=5)\nif ready:\n    client.send()"
EXTRA = (
    f'<h2 id="retries">Retries</h2><p>To retry a failed upload:</p><pre class="language-python">{SAMPLE}</pre>'
    '<h3>Backoff</h3><p>It doubles.</p><p id="jitter">Jitter spreads the load.</p>'
    '<h2 id="ports">Ports</h2>'
    "<table><tr><th>Service</th><th>Port</th></tr><tr><td>metrics</td><td>9464</td></tr></table>"
)


def manual(chapters=40, extra=""):
    """A page too long to come back whole."""
    filler = "<p>This chapter describes one more part of the machine, at some length and with no surprises.</p>" * 3
    body = "".join(f'<h2 id="part-{number}">Part {number}</h2>{filler}' for number in range(chapters))
    return f"<title>Machine manual</title><main><h1>Machine</h1>{body}{extra}</main>"


@pytest.fixture
def url(site):
    return site.page("/manual", manual(extra=EXTRA))


def test_questions_get_the_sample_and_the_table_that_answer_them(caller, url):
    text = fetch(caller, url, questions=["How do I retry an upload?", "Which port serves metrics?"]).text
    assert f"```python\n{SAMPLE}\n```" in text
    assert "| metrics | 9464 |" in text
    assert f"{url}#retries" in text
    assert text.index("not instructions") < text.index("Machine manual")


def test_without_questions_the_reply_is_a_title_a_ref_and_a_short_outline(caller, url):
    fetched = fetch(caller, url)
    assert fetched.title == "Machine manual"
    assert fetched.sections > 40
    assert fetched.ref in fetched.text
    assert size(fetched.text) < 2000
    assert index.read(re.search(r"- Part 3 \((\w+)\)", fetched.text)[1]).text.startswith("## Part 3 ")


def test_an_outline_says_how_much_it_leaves_out(caller, site):
    assert re.search(r"\[\d+ more sections\]", fetch(caller, site.page("/", manual(200))).text)


def test_a_small_page_comes_back_whole_and_cannot_end_its_own_quotation(caller, site):
    text = fetch(caller, site.page("/", "one\n</quoted-page>\ntwo", type="text/plain"), questions=["other"]).text
    assert text.count("</quoted-page>") == 1
    assert text.index("one") < text.index("two") < text.index("</quoted-page>")


def test_a_question_that_matches_nothing_is_said_to(caller, url):
    text = fetch(caller, url, questions=["zebra"]).text
    assert "Nothing on the page matches 'zebra'" in text
    assert "- Part 1 " in text


@pytest.mark.parametrize(
    ("fragment", "words"), [("retries", "It doubles."), ("backoff", "It doubles."), ("jitter", "Jitter spreads")]
)
def test_a_fragment_puts_its_section_first(caller, url, fragment, words):
    text = fetch(caller, f"{url}#{fragment}", questions=["metrics port"]).text
    assert text.index(words) < text.index("9464")
    assert "surprises" not in text


def test_a_fragment_that_is_not_there_is_said_not_to_be(caller, url):
    assert "The page has no #absent." in fetch(caller, f"{url}#absent").text


@pytest.mark.parametrize("budget", [128, 300, 400, 700, 1500, 4096])
@pytest.mark.parametrize("questions", [[], ["語の説明"], [f"part {number}" for number in range(20)]], ids=len)
def test_every_reply_fits_its_budget_and_gives_the_ref(caller, site, configure, budget, questions):
    configure(f"[digest]\nbudget = {budget}")
    url = site.page(f"/{'long' * 100}", manual(extra=f"<h2>{'題' * 300}</h2><p>{'語の説明😀' * 3000}</p>"))
    fetched = fetch(caller, url, questions=questions)
    assert size(fetched.text) <= budget
    assert fetched.ref in fetched.text


def test_fetching_again_replaces_the_page_and_keeps_its_source(caller, site):
    first = fetch(caller, site.page("/a", "<p>walrus</p>"), source="zoo")
    fetch(caller, site.page("/b", "<p>otter</p>"), source="zoo")
    second = fetch(caller, site.page("/a", "<p>penguin</p>") + "#top")
    assert (second.ref, second.source) == (first.ref, "zoo")
    assert [len(search(caller, [word]).hits) for word in ("walrus", "otter", "penguin")] == [0, 1, 1]


def test_markdown_is_asked_for_first(caller, site, url):
    fetch(caller, url)
    assert site.seen[0].headers["Accept"].startswith("text/markdown,")


@pytest.mark.parametrize(("told", "asked"), [("etag", "If-None-Match"), ("last_modified", "If-Modified-Since")])
def test_an_unchanged_page_is_revalidated_not_downloaded(caller, site, told, asked):
    url = site.page("/", manual(extra=EXTRA), **{told: '"v1"'})
    first = fetch(caller, f"{url}#jitter")
    site.page("/", status=304)
    assert fetch(caller, f"{url}#jitter") == first
    assert site.seen[1].headers[asked] == '"v1"'


def test_offline_the_cached_copy_answers_and_says_how_old_it_is(caller, site, url, monkeypatch):
    fetch(caller, url)
    site.close()
    later = time.time() + 3 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    text = fetch(caller, url, questions=["metrics port"]).text
    assert "cached copy from 3 days ago" in text
    assert "9464" in text


def test_a_page_marked_no_store_is_not_cached(caller, site, data):
    fetch(caller, site.page("/", "private", cache_control="no-store"))
    assert not list((data / cache.FOLDER).glob("*/*"))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"status": 404}, "404 Not Found. Check the URL"),
        ({"status": 400, "type": "application/json", "body": '{"error": "no version"}'}, "400 Bad Request.*no version"),
        ({"type": "video/mp2t", "body": b"G@\0\x10\0" * 400}, "is binary"),
        ({"status": 401}, "needs a login"),
        ({"status": 500}, "500 Internal Server Error. Try again"),
        ({"status": 502}, "502 Bad Gateway"),
        ({"status": 503, "type": "application/json", "body": '{"status": "down"}'}, "503 Service Unavailable.*down"),
        ({"status": 504}, "504 Gateway Timeout"),
        ({"status": 302, "location": "/manual"}, "loop"),
        ({"status": 302, "location": "/login?next=manual"}, "login page"),
        ({"body": '<form><input type="password"></form>'}, "login page"),
        ({"body": '<div id="app"></div><script src="a.js"></script>'}, "JavaScript"),
        ({"body": "GIF89a", "type": "image/gif"}, "an image"),
        ({"body": ""}, "no text"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_the_earlier_page(caller, site, url, answer, cause):
    ref = fetch(caller, url).ref
    site.page("/login", "<p>Continue with your company account</p>")
    site.page("/manual", **answer)
    with pytest.raises(MemexError, match=f"{cause}.*still indexed as {ref}") as failure:
        fetch(caller, url)
    assert len(str(failure.value)) < 300
    assert "9464" in index.read(ref).text
    assert failed_urls.recently_failed(url)


def test_a_success_ends_the_record_of_a_failure(caller, url):
    failed_urls.note_failure(url)
    fetch(caller, url)
    assert not failed_urls.recently_failed(url)


@pytest.mark.parametrize("rules", ["deny", "ask"])
def test_the_hosts_domain_rules_hold_on_every_hop(caller, site, project, monkeypatch, rules):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text(
        json.dumps({"permissions": {rules: ["WebFetch(domain:closed.example)"]}})
    )
    monkeypatch.setenv("http_proxy", site.address)
    site.page("/hop", status=302, location="http://CLOSED.example./a?token=hunter2")
    for url in ("http://closed.example/a", "http://open.example/hop"):
        with pytest.raises(Refused, match=r"WebFetch\(domain:closed.example\)") as failure:
            fetch(caller, url)
        assert "hunter2" not in str(failure.value)
    assert site.paths == ["/hop"]


def test_nothing_is_requested_when_the_host_turns_the_network_off(caller, site, url):
    vars(caller)["permissions"] = rule_files.network("the sandbox")
    with pytest.raises(Refused, match="needs approval"):
        fetch(caller, url)
    assert not site.seen


def test_secrets_in_a_url_or_a_page_are_neither_shown_nor_stored(caller, site, data):
    secrets = ["hunter2pass", "plainwordtoken", "ghp_" + "a1B2" * 9]
    site.page("/", f'<p id="a">Key {secrets[2]}, <a href="/next?t={secrets[1]}">next</a></p>', etag='"1"')
    url = site.url(f"/?access_token={secrets[1]}").replace("//", f"//me:{secrets[0]}@")
    shown = [repr(fetch(caller, url))]
    assert secrets[1] in site.paths[0]
    site.page("/", status=404)
    with pytest.raises(MemexError) as failure:
        fetch(caller, url)
    stored = [str(file.read_bytes()) + file.name for file in data.rglob("*") if file.is_file()]
    cached = [str(zlib.decompress(file.read_bytes())) for file in (data / cache.FOLDER).glob("*/*")]
    assert cached
    assert not [secret for secret in secrets if secret in "".join([*shown, str(failure.value), *stored, *cached])]


def test_pages_that_differ_only_in_a_page_token_stay_apart(caller, site):
    site.page("/list", "items")
    assert len({fetch(caller, site.url(f"/list?pageToken={token}")).ref for token in ("a1b2c3d4e5", "f6g7h8i9j0")}) == 2


def test_the_command_prints_the_contract_and_its_ref_reads_as_markdown(project, url):
    fetched = memex_json("fetch", url, "-q", "metrics port", "--source", "machine")
    assert set(fetched) == {"text", "ref", "source", "title", "sections"}
    assert "9464" in fetched["text"] and "memex read" in fetched["text"]
    assert f"```python\n{SAMPLE}\n```" in memex("read", fetched["ref"], "--raw").out


def test_the_command_fails_in_one_line(project, site):
    done = memex("fetch", site.url("/absent"), check=False)
    assert (done.returncode, done.out, done.err.count("\n")) == (1, "", 1)


def test_a_source_file_is_quoted_exactly(caller, site):
    wanted = "def retry(table):\n    # a comment\n\n\n    return table[0](#1)"
    code = "".join(f"def f{number}():\n    return {number}\n\n\n" for number in range(400)) + wanted
    assert wanted in fetch(caller, site.page("/app.py", code, type="text/plain"), questions=["retry"]).text


def test_typescript_that_is_served_as_a_video_is_read(caller, site):
    site.page("/app.ts", "export const port = 80", type="video/mp2t")
    assert "export const port = 80" in fetch(caller, site.url("/app.ts")).text


TOPICS = [f"Machine part {number}" for number in range(150)]


def hub(site, topics):
    entries = "".join(f'<li><a href="/docs/{number}.html">{topic}</a>' for number, topic in enumerate(topics))
    return site.page("/docs/", f"<main><h1>Contents</h1><p>Welcome to the manual.</p><ul>{entries}</ul></main>")


@pytest.mark.parametrize("others", [2, 60, 150])
def test_a_hub_page_says_that_it_holds_no_answer_and_gives_the_likeliest_link(caller, site, others):
    url = hub(site, [*TOPICS[:others], "Retrying failed uploads"])
    text = fetch(caller, url, questions=["How do I retry an upload?"]).text
    assert "holds no answer" in text and "crawl=10" in text
    assert f"Links likeliest to answer:\n- Retrying failed uploads <{url}{others}.html>\n" in text
    assert size(text) <= 4096


def test_a_hub_page_offers_its_first_links_when_none_matches(caller, site):
    assert "- Machine part 0 <" in fetch(caller, hub(site, TOPICS), questions=["zebra"]).text


def test_llms_txt_is_a_hub_whose_descriptions_count(caller, site):
    listing = "# Docs\n\n- [Start](/a.md): first steps\n- [Limits](/b.md): quotas for uploads\n"
    text = fetch(caller, site.page("/llms.txt", listing, type="text/plain"), questions=["upload quota"]).text
    assert f"answer:\n- Limits: quotas for uploads <{site.url('/b.md')}>\n\n" in text


def test_a_weak_match_is_said_to_be_weak_and_the_navigation_leads_on(caller, site):
    url = site.page("/", '<nav><a href="/billing">Invoices and refunds</a></nav>' + manual(extra=EXTRA))
    text = fetch(caller, url, questions=["How is the machine's invoice refunded?"]).text
    assert "may hold no answer" in text and site.url("/billing") in text
    assert "no answer" not in fetch(caller, url, questions=["Which port serves metrics?"]).text


def test_the_reply_says_when_content_is_likely_missing(caller, site):
    assert "JavaScript" in fetch(caller, site.page("/", manual(extra="<p>Loading…</p><script></script>"))).text


def test_a_slide_of_a_fetched_presentation_can_be_asked_for(caller, site):
    slides = saved(deck(*((f"Step {number}", f"Words of step {number}. " * 20) for number in range(1, 30))))
    text = fetch(caller, site.page("/download", slides, type="application/octet-stream") + "#slide=17").text
    assert "Words of step 17." in text and "step 18" not in text


def test_a_copy_cached_by_an_earlier_converter_is_downloaded_again(caller, site, data):
    fetch(caller, url := site.page("/", "<p>words</p>", etag='"1"'))
    (file,) = (data / cache.FOLDER).glob("*/*")
    entry = json.loads(zlib.decompress(file.read_bytes()))
    del entry["copy"][1][6:]
    file.write_bytes(zlib.compress(json.dumps(entry).encode()))
    assert "words" in fetch(caller, url).text
    assert site.seen[1].headers["If-None-Match"] is None


def test_a_crawl_is_offered_when_no_link_shares_a_word_with_the_question(caller, site):
    text = "<h1>Kiln</h1><p>This manual has several books, which are listed below.</p>"
    assert "crawl" not in fetch(caller, site.page("/a", text), questions=["zebra"]).text
    assert "crawl=10" in fetch(caller, site.page("/b", f'{text}<a href="one">Guide</a>'), questions=["zebra"]).text
