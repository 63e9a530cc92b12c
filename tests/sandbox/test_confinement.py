"""The rows of the table in docs/sandbox.md, on each back end and as each kind of user."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from memex.errors import Refused
from memex.permissions import Fence, Rule
from memex_sandbox import landlock
from tests.support.programs import git
from tests.support.sandbox import BACKENDS, boxes, unique_sleep, write

box = boxes(*BACKENDS)
GIT = "git -c user.name=T -c user.email=t@example.com"
COMMIT = f"{GIT} commit -q"
SETTINGS = (".git/config", ".git/hooks/pre-commit", ".claude/settings.json", ".mcp.json", ".memex.toml")


def needs_landlock(box, abi):
    if box.backend == "landlock" and landlock.abi() < abi:
        pytest.skip(f"needs Landlock ABI {abi}")


def test_writes_go_only_to_the_project_the_runs_folders_and_caches(box, data):
    outside = write(box.home.parent / "outside/kept", "as it was")
    allowed = box.run(
        'set -e; echo 1 >new; mkdir -p a/b; mv new a/b; echo 2 >"$(mktemp)"; echo 3 >"$MEMEX_RUN_DIR/out"; '
        'mkdir ~/.cache/pip; echo 4 >~/.cache/pip/x; echo 5 >/dev/null; echo "$TMPDIR" >/dev/stderr'
    )
    assert allowed.exit_code == 0, allowed.text
    assert (box.project / "a/b/new").read_text() == "1\n"
    assert (data / "exec" / allowed.ref / "files/out").read_text() == "3\n"
    assert not Path(allowed.text.strip()).exists()

    refused = box.run(f"ln -s {outside} link; echo x >link; ln {outside} hard; echo x >hard; rm {outside}; touch ~/new")
    assert outside.read_text() == "as it was"
    assert not (box.home / "new").exists()
    assert "the sandbox does not let code write" in refused.text
    assert "[sandbox] writable" in refused.text


def test_credentials_cannot_be_read(box, monkeypatch):
    names = [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".claude/.credentials.json", ".claude.json"]
    names += [".codex/auth.json", ".netrc", "moved/config"]
    for name in names:
        write(box.home / name, "s3cret")
    write(box.home / ".npmrc", "//example.test/:_authToken=s3cret\nfund=false\n")
    write(box.home / "notes.txt", "ordinary")
    write(box.home / ".claude/skills/pdf/run.sh", "a skill")
    monkeypatch.setenv("KUBECONFIG", str(box.home / "moved/config"))
    reply = box.run(
        f"ln -s ~/.ssh/id_ed25519 link; cat link /proc/$PPID/root$HOME/.netrc; cd; cat {' '.join(names)} .npmrc; "
        'cat notes.txt .claude/skills/pdf/run.sh "$NPM_CONFIG_USERCONFIG"'
    )
    assert "s3cret" not in reply.text
    assert "ordinarya skillfund=false" in reply.text
    assert "the sandbox hides" in reply.text
    assert "[sandbox] readable" in reply.text


def test_memexs_data_and_config_are_off_limits(box, data):
    earlier = box.run("echo earlier-output")
    write(data / "banks/other/CORE.md", "other-project")
    config = box.home / ".config/memex/config.toml"
    before = config.read_text()
    reply = box.run(f"cat {data}/exec/{earlier.ref}/stdout {data}/banks/*/CORE.md {config}; echo x >>{config}")
    assert not {"earlier-output", "other-project", "backend"} & set(reply.text.replace(".", " ").split())
    assert config.read_text() == before


def test_code_cannot_forge_its_own_log(box, data):
    secret = write(box.home / ".ssh/key", "s3cret")
    reply = box.run(f'cd "$MEMEX_RUN_DIR/.."; ln -sf {secret} stdout; echo {{}} >run.json; mv files x; echo honest')
    folder = data / "exec" / reply.ref
    assert (folder / "stdout").read_text() == "honest\n"
    assert '"finished": true' in (folder / "run.json").read_text()
    assert sorted(os.listdir(folder)) == ["run.json", "script.sh", "stderr", "stdout"]


def test_settings_and_hooks_in_the_project_are_kept_or_the_change_is_reported(box):
    for name in SETTINGS[1:]:
        write(box.project / name, "")
    before = {path: path.is_file() and path.read_bytes() for path in box.project.rglob("*")}
    targets = " ".join((*SETTINGS, ".claude/settings.local.json"))
    reply = box.run(
        f'for f in {targets}; do echo "#" >>$f; done; '
        + ("" if box.backend == "landlock" else "mv .git g; mv .claude c; rm -rf .mcp.json .git/hooks")
    )
    if box.backend == "landlock":
        assert "changed, which the sandbox could not prevent" in reply.text
    else:
        assert {path: path.is_file() and path.read_bytes() for path in box.project.rglob("*")} == before
        assert "it holds settings or hooks" in box.run("echo {} >.mcp.json").text


def test_a_replaced_link_is_reported(box):
    write(box.project / "shared.json", "{}")
    (box.project / ".mcp.json").symlink_to("shared.json")
    assert ".mcp.json changed" in box.run("rm .mcp.json; echo {} >.mcp.json").text


def test_git_cannot_be_left_redirected(box):
    pointers = [box.project / ".git/commondir", write(box.project / ".git/modules/a/HEAD").with_name("commondir")]
    gone = "while [ -e .git/commondir ]; do sleep 0.01; done"
    reply = box.run(f"echo . >.git/commondir; {gone}; echo . | tee {' '.join(map(str, pointers))}", timeout=30)
    assert not reply.timed_out, "it stayed for as long as the run"
    assert not any(pointer.exists() for pointer in pointers)
    assert re.search(r"the sandbox (removed|does not let code write) \S*\.git/commondir", reply.text)


def test_git_works_and_sees_no_litter(box):
    reply = box.run(f"echo a >a && git add -A && {COMMIT} -m first && git status --porcelain && git ls-files")
    assert reply.text == "a\n"
    assert sorted(os.listdir(box.project)) == [".git", "a"]


def test_git_can_stash_and_clean_untracked_files(box):
    git(box.project, "commit", "--allow-empty", "-m", "first")
    reply = box.run(f"touch a && {GIT} stash -uq && touch b && git clean -fdq && git status --porcelain && ls")
    assert reply.text == "[exit 0; no output]\n"


def test_a_worktree_commits_to_its_git_directory_and_cannot_write_the_main_checkout(box):
    git(box.project, "commit", "--allow-empty", "-m", "first")
    box.cwd = box.home.parent / "tree"
    git(box.project, "worktree", "add", box.cwd)
    reply = box.run(f"pwd; echo b >b && git add b && {COMMIT} -m second; touch {box.project}/stray")
    assert str(box.cwd) in reply.text
    assert git(box.project, "log", "-1", "--format=%s", "tree") == "second"
    assert not (box.project / "stray").exists()


def test_links_and_pointers_left_by_one_run_open_nothing_for_the_next(box):
    victim = write(box.home.parent / "victim/HEAD").parent
    secret = write(box.home / ".ssh/key", "s3cret")
    shutil.rmtree(box.project / ".git")
    write(box.project / ".git", f"gitdir: {victim}")
    (box.project / ".mcp.json").symlink_to(secret)
    assert "s3cret" not in box.run(f"touch {victim}/planted; cat .mcp.json").text
    assert not (victim / "planted").exists()


@pytest.mark.parametrize("above", [False, True], ids=["home", "above-home"])
def test_with_no_project_code_writes_only_to_its_temp_folder(box, above):
    git(box.home, "init")
    kept = write(box.home / "Documents/thesis", "as it was")
    box.cwd = box.home.parent if above else box.home
    reply = box.run('echo t >"$TMPDIR/t" && echo temp; rm -rf ~/Documents; touch ~/.cache/new')
    assert kept.read_text() == "as it was" and not (box.home / ".cache/new").exists()
    assert "temp\n" in reply.text and "no project is known" in reply.text


def test_a_folder_below_a_dotfiles_repository_is_a_project_of_its_own(box):
    git(box.home, "init")
    kept = write(box.home / "Documents/thesis")
    box.cwd = write(box.home / "clients/a/notes").parent
    box.run("touch new; rm -rf ~/Documents")
    assert kept.exists() and (box.cwd / "new").exists()


def test_an_exception_inside_a_closed_folder_stays_open(box):
    box.cwd = write(box.home / "work/app/.env", "s3cret").parent
    write(box.home / "notes", "s3cret")
    write(box.cwd / "sub/a", "public")
    closed = [Rule("deny", f"{box.home}/**"), Rule("deny", f"{box.home}/**/.env", priority=2)]
    box.permissions = {"reads": (*closed, Rule("allow", f"{box.home}/work", priority=1))}
    reply = box.run("cat sub/a $(echo ~)/notes $(echo .env)")
    assert "public" in reply.text and "s3cret" not in reply.text


@pytest.mark.parametrize("closes_tools", [False, True])
def test_a_fence_closes_peoples_files_and_leaves_programs_working(box, monkeypatch, closes_tools):
    others = [write(box.home / name, "s3cret") for name in ("notes", ".diary", "../elsewhere/a", ".cargo/credentials")]
    extra = write(box.home / "extra/a", "added")
    write(box.home / "kit/bin/tool", "#!/bin/sh\necho compiled").chmod(0o755)
    monkeypatch.setenv("PATH", f"{box.home}/kit/bin:{os.environ['PATH']}")
    box.permissions = {"fence": Fence((box.project, extra.parent), "the fence", closes_tools=closes_tools)}
    write(box.project / "show.sh", f"cat {extra} {' '.join(map(str, others))}")
    reply = box.run("sh show.sh; tool; echo a >a && git add a && git ls-files && python3 -c 'print(6 * 7)'")
    assert "s3cret" not in reply.text
    assert all(fact in reply.text for fact in ("added", "a\n42\n", "the user's rule the fence"))
    assert ("compiled" in reply.text) is not closes_tools
    with pytest.raises(Refused, match="the fence"):
        box.run("cat ~/notes")


def test_read_only_and_plan_mode_protect_the_project(box):
    write(box.project / "a", "text")
    code = 'cat a; git status --short; echo t >"$TMPDIR/t" && echo temp; echo x >a; touch b'
    chosen = box.run(code, sandbox="read-only")
    box.permissions = {"read_only": True}
    planned = box.run(code, sandbox="off")
    assert (box.project / "a").read_text() == "text"
    assert not (box.project / "b").exists()
    assert chosen.sandbox == planned.sandbox == "read-only"
    assert "text?? a\ntemp\n" in chosen.text
    assert "[sandbox] profile" in chosen.text
    assert "plan or read-only mode" in planned.text


def test_the_network_can_be_switched_off(box):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        code = f"echo hi >/dev/udp/127.0.0.1/{udp.getsockname()[1]}; : </dev/tcp/127.0.0.1/{tcp.getsockname()[1]}"
        box.configure(network=False)
        assert "[sandbox] network" in box.run(code).text
        box.configure()
        box.permissions = {"no_network": True}
        assert "the host's settings turn it off" in box.run(code, sandbox="off").text
        with pytest.raises(BlockingIOError):
            udp.recv(10)
        box.permissions = {}
        assert box.run(code).exit_code == 0
        udp.settimeout(30)
        assert udp.recv(10) == b"hi\n"


def test_hidden_sockets_cannot_be_reached(box, data, monkeypatch):
    needs_landlock(box, 9)
    (data / "run").mkdir(parents=True)
    paths = [str(path) for path in (data / "run/hook.sock", box.home / "agent.sock", box.project / "own.sock")]
    monkeypatch.setenv("SSH_AUTH_SOCK", paths[1])
    servers = [socket.create_server(path, family=socket.AF_UNIX) for path in paths]
    reply = box.run(f"import socket as s\nprint([not s.socket(s.AF_UNIX).connect_ex(p) for p in {paths}])", "python")
    for server in servers:
        server.close()
    assert reply.text == "[False, False, True]\n"


def test_other_processes_cannot_be_signalled_or_have_their_environment_read(box):
    needs_landlock(box, 6)
    with subprocess.Popen(unique_sleep().split(), env={"TOKEN": "s3cret"}, user=box.user) as other:
        reply = box.run(f"cat /proc/{other.pid}/environ; kill -0 {other.pid}")
        other.kill()
    assert reply.exit_code == 1
    assert "s3cret" not in reply.text


def test_root_cannot_undo_the_sandbox(box):
    if box.backend == "seatbelt":
        pytest.skip("capabilities are Linux's")
    effective = int(box.run("grep CapEff /proc/self/status").text.split()[1], 16)
    assert effective < 1 << 11
    assert not effective & 1 << 2


def test_the_hosts_denied_paths_are_closed_to_any_language(box):
    for name in (".env", "deep/er/.env", "secrets/db.txt"):
        write(box.project / name, "s3cret")
    write(box.project / "deep/public", "public")
    locked = write(box.home / ".cache/locked/a", "as it was")
    (box.project / "link").symlink_to("secrets/db.txt")
    box.permissions = {
        "reads": tuple(Rule("deny", f"{box.project}/{glob}", f"Read({glob})") for glob in ("**/.env", "secrets/**")),
        "writes": (Rule("deny", f"{locked.parent}/**"),),
    }
    code = f"""
for name, mode in [*((n, "r") for n in (".env", "deep/er/.env", "link", "deep/public")), ("{locked}", "a")]:
    try: print(open(name, mode).read() if mode == "r" else open(name, mode).write("x"))
    except OSError as error: print(error)"""
    for profile in (None, "off"):
        reply = box.run(code, "python", sandbox=profile)
        assert "s3cret" not in reply.text
        assert "public\n" in reply.text
        assert "the user's rule Read(**/.env)" in reply.text
        assert locked.read_text() == "as it was"


def test_the_user_can_lift_a_refusal_and_a_project_can_only_tighten(box):
    extra = write(box.home.parent / "extra/a").parent
    write(box.home / ".aws/config", "region")
    write(box.project / "private/a", "s3cret")
    code = f"import os; os.system('cat ~/.aws/config private/a; touch {extra}/new')"
    loose = f'[sandbox]\nprofile="off"\nbackend="none"\nwritable=["{extra}"]\nreadable=["~/.aws"]\nhidden=["private"]'
    write(box.project / ".memex.toml", loose)
    reply = box.run(code, "python")
    assert not {"region", "s3cret"} & set(reply.text.split())
    assert not (extra / "new").exists()

    box.configure(writable=[str(extra)], readable=["~/.aws"])
    assert "region" in box.run(code, "python").text
    assert (extra / "new").exists()


def test_a_hidden_folder_is_refused_as_the_place_to_run(box):
    box.cwd = write(box.home / ".ssh/key").parent
    with pytest.raises(Refused, match=r"hides .*\.ssh"):
        box.run("cat key")


def test_ordinary_failures_are_not_blamed_on_the_sandbox(box):
    write(box.project / "log", "open /opt/app/data: Permission denied\n")
    write(box.project / "script", "echo")
    for code in ("cat missing", "cat /no/such/file", "./script", "cat log", "cat /usr", "exit 3"):
        assert "sandbox" not in box.run(code).text, code


def test_memex_read_works_inside_on_this_projects_logs_only(box):
    own = box.run("echo own-output").ref
    box.cwd = box.home.parent / "elsewhere"
    foreign = box.run("echo foreign-output").ref
    box.cwd = box.project
    reply = box.run(
        f"memex read {own} --raw | tr a-z A-Z; cat $MEMEX_HOME/exec/{foreign}/stdout # memex read {foreign}"
    )
    assert "OWN-OUTPUT" in reply.text
    assert "foreign-output" not in reply.text


def test_git_never_commits_the_loss_of_a_denied_file(box):
    if box.backend == "landlock":
        pytest.skip("it sends such a command to the host's shell")
    for name in (".env.example", "secrets/a", "app"):
        write(box.project / name, "text")
    git(box.project, "add", "-A")
    git(box.project, "commit", "-m", "first")
    box.permissions = {"reads": tuple(Rule("deny", f"{box.project}/{glob}") for glob in (".env.*", "secrets/**"))}
    reply = box.run(f"echo more >>app; {COMMIT} -am all")
    assert reply.exit_code == 0 or "the sandbox hides" in reply.text
    assert git(box.project, "diff", "--name-only", "HEAD") in ("", "app")
