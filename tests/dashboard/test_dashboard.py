import json
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager

import httpx
import lxml.html
import pytest

from memex.caller import Caller
from memex.dashboard import rebuild, server
from memex.dashboard.data import gather
from memex.dashboard.settings import DashboardSettings
from memex.errors import Refused
from memex.memory import remembering
from memex.memory.storage import banks
from memex.purge import purge
from memex.store import runs
from tests.support.dreams import plant
from tests.support.hooks import after, answer
from tests.support.programs import memex
from tests.support.schedulers import Schedulers

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
MARKUP = "</pre></title></svg><script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def full(project):
    caller = Caller(project)
    for fact in ("The cache lives in Redis.", "Deploys go through the staging cluster.", f"Widgets render {MARKUP}"):
        remembering.remember(caller, fact)
    memex("dream")
    remembering.remember(caller, f"Waiting in the inbox {MARKUP}")
    (banks.of_project(caller.project).path / "notes/by-hand.md").write_text(f"The token is {TOKEN}\n")
    log = "".join(f"step {n}\n" for n in range(3000))
    answer("posttooluse", after(f"./deploy {TOKEN} # {MARKUP}", f"{log}error: {TOKEN} was refused {MARKUP}\n{log}"))
    return banks.of_project(caller.project)


@contextmanager
def served(**settings):
    with server.Server(DashboardSettings(port=0, **settings)) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.02,), daemon=True).start()
        try:
            with httpx.Client(base_url=serving.url.partition("?")[0], timeout=60) as client:
                client.link = serving.url
                yield client
        finally:
            serving.shutdown()


def in_chromium(url, home):
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    command = [shutil.which("chromium"), *flags, f"--user-data-dir={home}/browser", "--enable-logging=stderr"]
    done = subprocess.run([*command, "--dump-dom", url], capture_output=True, text=True, timeout=180, check=True)
    assert "CONSOLE" not in done.stderr
    return lxml.html.fromstring(done.stdout)


@pytest.mark.hosts
def test_in_chromium_an_empty_dashboard_says_what_to_do(project, home):
    text = in_chromium(rebuild().as_uri(), home).text_content()
    assert "No output has been digested yet" in text
    assert "There is no memory yet" in text


@pytest.mark.hosts
def test_in_chromium_a_full_dashboard_shows_every_part_and_runs_nothing(full, home):
    with served() as client:
        pages = [in_chromium(url, home) for url in (rebuild().as_uri(), client.link)]
    for page in pages:
        assert page.findtext(".//title") == "memex"
        assert page.xpath("//script | //img") == []
        assert len(page.xpath("//*[@id='over-time']//rect")) == 1
        assert "deploy" in page.get_element_by_id("noisiest").text_content()
        assert MARKUP in page.find_class("digest")[0].text_content()
        assert "6001: step 2999" in page.find_class("log")[0].text_content()
        assert len(page.xpath("//circle[@class='note']")) == 4
        for words in ("of 2,000 tokens", "Last: landed", f"Waiting in the inbox {MARKUP}", "no link leads here"):
            assert words in page.find_class("bank")[0].text_content()


def test_the_routes_answer_with_secrets_masked_and_nothing_external(full):
    with served() as client:
        client.headers["Authorization"] = f"Bearer {server.own_token()}"
        data = client.get("/api/data.json").json()
        [bank], [run] = data["banks"], data["runs"]
        paths = [
            "/",
            "/api/data.json",
            "/health",
            f"/log/{run['ref']}",
            f"/report/{full.name}/{bank['reports'][0]['name']}",
        ]
        for path in paths:
            assert TOKEN not in client.get(path).raise_for_status().text
        links = lxml.html.fromstring(client.get("/").text).xpath("//@href | //@src")
        assert sorted(links) == sorted(["data:,", *(f"{path}?token={server.own_token()}" for path in paths[3:])])
        assert client.get(paths[3]).text.count("\n") == 6001
        for path in (f"/report/{full.name}/..%2FCORE.md", "/report/..%2F/x.md", "/log/..%2F..", "/other"):
            assert client.get(path).status_code == 404
    assert TOKEN in runs.load(run["ref"]).stdout.read_text()


def test_it_shows_each_note_what_it_replaced_and_the_questions_but_no_users_notes(project):
    old = plant(project, "Deploy to Frankfurt.", days_ago=3)
    remembering.remember(Caller(project), "Dublin it is.", replaces=old.id)
    remembering.remember(Caller(project), "Allergic to peanuts.", user="ann")
    for port in (8080, 9090):
        plant(project, f"The gateway listens on port {port}.", days_ago=1)
    page = lxml.html.parse(rebuild()).getroot()
    first = " ".join(page.find_class("notes")[0][0].text_content().split())
    assert re.match(r"fact Dublin it is\. just now .* Replaced: Deploy to Frankfurt\. 3 days ago", first)
    assert all(port in page.find_class("questions")[0].text_content() for port in ("8080", "9090"))
    assert "peanuts" not in page.text_content() + json.dumps(gather())


def test_the_static_page_links_to_reports_and_goes_with_a_purge(full, project, data):
    file = data / "banks/dashboard.html"
    assert file.exists(), "a dream writes it"
    assert memex("dashboard").out.strip() == str(file)
    [link] = lxml.html.parse(file).xpath("//a/@href")
    assert (file.parent / link).is_file()
    assert file.stat().st_mode & 0o777 == 0o600
    purge(Caller(project))
    assert not file.exists()


def test_only_this_machines_names_are_answered():
    with served(hosts=("Memory.example",)) as client:
        hosts = ["localhost:1", "[::1]", "memory.example", "evil.example", "localhost.evil.example", "a@localhost", "["]
        assert [client.get("/health", headers={"Host": host}).status_code for host in hosts] == [200] * 3 + [403] * 4


def test_by_default_only_the_printed_link_opens_it(project):
    with served() as client:
        assert client.get("/health").status_code == 200
        assert [client.get(path).status_code for path in ("/", "/api/data.json", "/log/r1", "/?token=")] == [401] * 4
        assert memex("dashboard", "--link", "--port", str(client.base_url.port)).out.strip() == client.link
        assert [client.get(path).status_code for path in (client.link, "/api/data.json")] == [200, 401]


def test_the_links_work_without_a_cookie_which_other_ports_would_get(full):
    with served(token="a&b #c/+%é") as client:
        links = lxml.html.fromstring(client.get(client.link).text).xpath("//a/@href")
        assert [client.get(link).status_code for link in links] == [200, 200]
        assert not client.cookies


def test_any_other_address_needs_a_token():
    with pytest.raises(Refused, match="needs a token"):
        server.Server(DashboardSettings(bind="127.0.0.2", port=0))
    with served(bind="127.0.0.2", token="open sesame") as client:
        assert [client.get(path).status_code for path in ("/", "/health", "/?token=wrong")] == [401] * 3
        assert client.get("/?token=open+sesame").status_code == 200
        assert json.loads(client.get("/health", headers={"Authorization": "Bearer open sesame"}).text) == {
            "status": "ok"
        }


def test_a_port_in_use_is_named():
    with served() as client, pytest.raises(Refused, match="--port"):
        server.Server(DashboardSettings(port=client.base_url.port))


def test_it_installs_as_a_user_service_and_comes_out_again(monkeypatch, home):
    schedulers = Schedulers(monkeypatch, "systemctl")
    assert "needs a token" in memex("dashboard", "--service", "install", "--bind", "127.0.0.2", check=False).err
    memex("dashboard", "--service", "install", "--port", "9000")
    assert "systemctl --user enable --now memex-dashboard.service" in schedulers.calls
    memex("dashboard", "--service", "remove")
    assert list(home.rglob("*.service")) == []
