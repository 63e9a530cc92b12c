import json

from tests.support.programs import memex
from tests.support.sandbox import write


def test_it_exits_as_the_code_did_and_gives_the_contracts_fields(project):
    done = memex("run", "-", "--lang", "python", "--json", stdin="print('é')\r\nraise SystemExit(7)", check=False)
    reply = json.loads(done.out)
    assert done.returncode == reply["exit_code"] == 7
    assert set(reply) == {"text", "ref", "bytes_in", "bytes_out", "exit_code", "timed_out", "sandbox"}
    assert memex("read", reply["ref"], "--raw").stdout == "é\n".encode()


def test_a_time_out_exits_with_124(project):
    assert memex("run", "sleep 60", "--timeout", "0.2", check=False).returncode == 124


def test_sandbox_off_lifts_confinement_and_not_the_hosts_rules(project, home):
    write(project / ".claude/settings.json", '{"permissions": {"deny": ["Bash(rm:*)"]}}')
    memex("run", "touch ~/outside", "--sandbox", "off")
    done = memex("run", "cd && rm outside", "--sandbox", "off", check=False)
    assert done.returncode == 1
    assert "Bash(rm:*)" in done.err
    assert (home / "outside").exists()
