import json

from memex.hosts.json_edits import Server

SERVER = Server(("memex",), {"command": "/new/memex", "args": ["mcp"], "tools": ["*"]})


def test_installing_again_renews_the_command_and_keeps_what_the_user_narrowed_or_switched_off():
    theirs = {"tools": ["memex_read"], "enabled": False, "env": {"A": "1"}}
    after = SERVER.apply(json.dumps({"memex": {"command": "/old/memex", "args": [], **theirs}}), {})
    assert json.loads(after)["memex"] == {"command": "/new/memex", "args": ["mcp"], **theirs}
    assert SERVER.apply(after, {}) == after
