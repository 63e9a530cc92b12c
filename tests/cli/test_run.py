import json
import subprocess

from tests.support.programs import MEMEX, memex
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


def test_an_endless_pipe_is_refused_without_being_read_to_its_end(project):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        done = subprocess.run([MEMEX, "run", "-"], stdin=endless.stdout, capture_output=True, text=True, timeout=60)
    assert done.returncode and "over 16 MiB" in done.stderr
