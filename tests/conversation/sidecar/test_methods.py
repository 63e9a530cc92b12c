"""The sidecar's requests, answered in this process."""

import json
import shlex

import pytest

from memex.conversation import timeline
from memex.conversation.sidecar.main import PROTOCOL, answer
from memex.hosts.openclaw import places
from tests.support.plugin import assistant, user
from tests.support.programs import memex, memex_json

MAIN, PEER = "agent:main:main", "agent:main:telegram:direct:42"
LONG = "".join(f"line {n} of the output\n" for n in range(600))


def reply(method, key=MAIN, owner=None, **params):
    session = {"id": "s", "key": key, "owner": owner}
    return answer(
        json.dumps({"v": PROTOCOL, "id": 1, "method": method, "params": {**params, "session": session}}).encode()
    )


def ask(*arguments, **params):
    found = reply(*arguments, **params)
    assert "error" not in found, found
    return found["result"]


def test_a_bad_request_gets_one_clear_error():
    assert "JSON object" in answer(b"[")["error"]
    assert "memex setup install" in answer(b'{"v": 99, "id": 1}')["error"]
    assert "no method" in reply("fly")["error"]
    assert "must be a number" in reply("assemble", budget="many")["error"]


def test_messages_of_any_shape_are_kept():
    odd = [None, {}, {"role": "user", "content": [1, None, {"type": "image"}], "timestamp": 1e300}, user("half \ud83d")]
    odd += [{"role": "bashExecution", "command": "ls", "output": "a.txt", "timestamp": "2026-01-01T00:00:00Z"}]
    assert ask("keep", messages=odd)["stored"] == 5
    assert ask("assemble", messages=odd, prompt='"a.txt" OR -x NEAR(', budget=9000)["start"] == 0


def test_identity_comes_from_config_then_the_file_then_the_key(configure):
    assert ask("user") == ask("user", f"{MAIN}:thread:7") == MAIN
    places.state_dir().mkdir()
    places.identity_file().write_text('{"userId": "filed"}', "utf-8-sig")
    assert ask("user") == "filed"
    configure('[openclaw]\nuser = "ada"\nusers = ["agent:*:signal:direct:+15=ada"]')
    assert ask("user") == ask("user", "agent:work:signal:direct:+15") == "ada"
    assert ask("user", owner="plugged") == "plugged"


@pytest.mark.parametrize(
    "key",
    [
        PEER,
        "agent:main:discord:channel:9",
        "agent:main:x:group:9",
        "agent:main:openai-user:bob",
        "hook:1",
        "agent:main:webchat:visitor-42",
        "agent:main:visitor",
        "agent:main:x:main",
        "main:7",
    ],
)
def test_the_owners_name_never_applies_to_someone_elses_chat(key):
    assert ask("user", key, owner="ada") == key


def test_a_services_name_marks_a_peers_chat_but_an_agents_name_does_not():
    assert ask("user", "agent:main:whatsapp:+1555", owner="ada") == "agent:main:whatsapp:+1555"
    assert ask("user", "agent:slack:main", owner="ada") == ask("user", "agent:power-user:main", owner="ada") == "ada"


@pytest.mark.parametrize("key", ["global", "agent:main:main:thread:7", "agent:main:dashboard:3f2a", "agent:x:tui-3f2a"])
def test_the_operators_own_sessions_are_the_owners(key):
    assert ask("user", key, owner="ada") == "ada"


def test_a_subagent_works_for_whoever_started_it():
    ask("adopt", PEER, child="agent:main:subagent:1")
    assert ask("user", "agent:main:subagent:1", owner="ada") == PEER


def test_a_message_that_the_host_has_respelt_or_pruned_is_not_stored_again():
    call = {**assistant(""), "content": [{"type": "toolCall", "id": "call_1", "name": "exec", "arguments": {}}]}
    result = {**user(LONG), "role": "toolResult", "toolCallId": "call_1"}
    turn = [user("Run it."), call, result, assistant("Done.")]
    ask("keep", messages=turn, turn="t")
    shown = json.loads(json.dumps(turn).replace("call_1", "call1"))
    shown[0]["content"], shown[2]["content"] = "[Mon 10:00] Run it.", "[Old tool result cleared]"
    ask("assemble", messages=shown, prompt="Next.")
    assert timeline.users() == {MAIN: 4}


def test_search_covers_three_scopes_and_never_another_user(project):
    memex("memory", "remember", "--scope", "general", "The office kettle needs descaling monthly.")
    ask("memex_memory", action="remember", text="Ada's kettle is a blue one.")
    ask("keep", messages=[user("I broke the kettle today.")])
    assert {hit["path"].split("/")[1] for hit in ask("search", query="kettle")} == {"session", "user", "global"}
    assert [hit["path"].split("/")[1] for hit in ask("search", PEER, query="kettle")] == ["global"]
    assert [hit["source"] for hit in ask("search", query="kettle", sources=["sessions"])] == ["sessions"]
    assert "blue" not in ask("memex_search", queries="kettle", scope="session")
    for hit in ask("search", query="kettle"):
        refused = "error" in reply("memex_read", PEER, ref=hit["path"].split("/")[-1])
        assert refused == ("global" not in hit["path"])
    assert [hit["snippet"] for hit in memex_json("search", "kettle", "--scope", "all")] == [
        "The office kettle needs descaling monthly."
    ]


def test_of_two_equal_matches_the_newer_comes_first():
    old = {**user("The parcel goes to Oslo."), "timestamp": 1_600_000_000_000}
    ask("keep", messages=[user("The parcel goes to Lima."), *(user(f"Filler {n}") for n in range(12)), old])
    assert "Lima" in ask("search", query="parcel")[0]["snippet"]


def test_a_forgotten_note_leaves_the_context_and_so_does_the_message_that_said_it():
    fact = "My passport is in the red drawer of the hall."
    ask("keep", messages=[user(fact)])
    note = ask("memex_memory", action="remember", text=fact).split()[3]
    turn = {"messages": [assistant("Hello.")], "prompt": "Where is my passport?"}
    assert fact in ask("assemble", **turn)["opening"]
    assert "error" in reply("memex_memory", PEER, action="forget", id=note)
    ask("memex_memory", action="forget", id=note)
    assert "drawer" not in json.dumps(ask("assemble", **turn))


@pytest.mark.parametrize("forgotten_first", [True, False])
@pytest.mark.parametrize("is_answered", [True, False])
def test_extracts_leave_out_a_message_that_says_what_was_forgotten(forgotten_first, is_answered):
    fact = "My passport is in the red drawer of the hall."
    history = [user(fact), *[assistant("Noted.")] * is_answered]
    for n in range(40):
        history += [user(f"What about plan {n}?")] * is_answered + [assistant(f"Plan {n} is sound. " * 30)]
    ask("keep", messages=history)

    def opening():
        return ask("assemble", messages=history, prompt="Go on.", budget=3000)["opening"]

    assert forgotten_first or fact in opening()
    ask("memex_memory", action="forget", id=ask("memex_memory", action="remember", text=fact).split()[3])
    assert "Plan" in (shown := opening()) and "drawer" not in shown
    assert is_answered or "forgotten) [more in " in shown


def test_a_neighbour_that_says_what_was_forgotten_is_left_out():
    fact = "My passport is in the red drawer of the hall."
    ask("keep", messages=[user(fact), assistant("The 9:40 to Leeds.")])
    ask("memex_memory", action="forget", id=ask("memex_memory", action="remember", text=fact).split()[3])
    text = ask("memex_read", ref=ask("memex_search", queries=["Leeds"])[1:9], around=1)
    assert "Leeds" in text and "left out" in text and "drawer" not in text


def test_a_message_can_be_read_among_its_neighbours():
    ask("keep", messages=[user("Which train?"), assistant("The 9:40 to Leeds."), user("Thanks."), user("Far away.")])
    text = ask("memex_read", ref=ask("memex_search", queries=["Leeds"])[1:9], around=1)
    assert "Which train?" in text and "Thanks." in text and "Far away." not in text


@pytest.mark.parametrize(
    ("tool", "args", "is_digested"),
    [
        ("exec", {"command": "make"}, True),
        ("web_fetch", {"url": "https://example.com"}, True),
        ("read", {"path": "build.log"}, True),
        ("exec", {"command": "MEMEX_RAW=1 make"}, False),
        ("memex_read", {}, False),
    ],
)
def test_output_past_the_cap_is_digested_and_what_fits_is_left_whole(tool, args, is_digested):
    assert bool(ask("digest", toolName=tool, args=args, text=LONG * 5)) == is_digested
    assert ask("digest", toolName=tool, args=args, text=LONG) is None


def test_the_commands_show_a_users_memory_and_only_a_confirmed_purge_deletes_it(project, data):
    ask("keep", messages=[user("The boiler was serviced by Quillfeather.")])
    assert memex_json("memory", "status")["users"] == {MAIN: 1}
    assert memex_json("memory", "index")["messages"] == 1
    assert "Quillfeather" in memex("memory", "search", "boiler", "--user", MAIN).out
    assert "Quillfeather" in json.loads(memex("memory", "export", "--user", MAIN).out)["text"]
    assert f"openclaw turn {MAIN} messages=1" in memex("memory", "journal").out
    memex("purge", "--yes", "--scope", "all", "--source", "conversation")
    assert not [file for file in data.rglob("*") if file.is_file() and b"uillfeath" in file.read_bytes()]


@pytest.mark.parametrize(("budget", "is_digested"), [(None, True), (20_000, True), (75_000, False), (170_000, False)])
def test_source_stays_whole_up_to_the_cap_of_this_window(budget, is_digested):
    source = "".join(f"def f{n}(): return {n}\n" for n in range(1000))
    assert bool(ask("digest", toolName="exec", args={"command": "cat m.py"}, text=source, budget=budget)) == is_digested


def test_a_fetched_page_is_digested_as_text_and_not_as_the_json_around_it():
    page = "\n\n".join([*(f"Hill {n} is green." for n in range(3000)), "The gate opens at nine.", "The end."])
    result = json.dumps({"url": "https://a.example", "status": 200, "text": page})
    shown = ask("digest", toolName="web_fetch", args={}, text=result, prompt="When does the gate open?")
    assert ": The gate opens at nine.\n" in shown and "\\n" not in shown


def test_a_forgotten_note_hides_the_words_it_was_made_from_and_says_how_to_erase_it(project):
    ask("keep", messages=[user("My doctor is Dr. Quillfeather, remember that")])
    note = ask("memex_memory", action="remember", text="The user's doctor is Dr. Quillfeather").split()[3]
    assert "Quillfeather" in ask("assemble", messages=[], prompt="Who is my doctor?")["recalled"]
    hint = ask("memex_memory", action="forget", id=note).split("`")[1]
    assert ask("assemble", messages=[], prompt="Who is my doctor?")["recalled"] == ""
    assert "Erased" in memex(*shlex.split(hint)[1:]).out
