"""The executor as an agent uses it: languages, files, batches and the host's rules."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memex.errors import BadInput, NotFound, Refused
from memex.execute.calls import batch, execute, execute_file
from memex.lookup.read import read
from memex.permissions import Rule
from memex.tool_arguments import TEXT, typed
from tests.support.programs import OUTER_ENV
from tests.support.sandbox import Box, write

pytestmark = pytest.mark.anyio
TYPED = 'import dep from "dep"; enum E { A = 1 }\nconst n: number = await E.A; console.log(n + dep + require("dep"))'


@pytest.fixture
def box(project):
    return Box(project, "auto")


@pytest.fixture
def only(home, monkeypatch):
    """Make PATH hold the named programs of this machine, and no others."""

    def restrict(*names):
        folder = home / "bin"
        folder.mkdir()
        for name in names:
            found = shutil.which(name, path=OUTER_ENV["PATH"]) or pytest.skip(f"{name} is not installed")
            (folder / name).symlink_to(os.path.realpath(found))
        monkeypatch.setenv("PATH", str(folder))

    return restrict


def add_dependency(project):
    write(project / "node_modules/dep/package.json", '{"name": "dep", "version": "1.0.0"}')
    write(project / "node_modules/dep/index.js", "module.exports = 20")
    write(project / "package.json", '{"dependencies": {"dep": "1.0.0"}}')


def test_a_run_keeps_its_script_and_exact_streams_and_replies_within_the_budget(box, data):
    code = "seq 20000; echo 'error: it broke' >&2; exit 3"
    reply = box.run(code, budget=1000)
    folder = data / "exec" / reply.ref
    assert (folder / "script.sh").read_text() == code
    assert (folder / "stdout").read_text() == "".join(f"{n}\n" for n in range(1, 20001))
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}
    assert (reply.exit_code, reply.sandbox) == (3, "workspace")
    assert reply.bytes_out == len(reply.text.encode()) <= 1000
    assert all(fact in reply.text for fact in ("exit 3", "it broke", reply.ref))
    assert "12345" in read(box.caller(), reply.ref, lines="12345-12345")


async def test_silence_is_reported_and_the_tail_of_a_pipeline_is_not_lost(box):
    assert (await execute(box.caller(), "shell", "true")).text == "[exit 0; no output]\n"
    assert "late" in (await execute(box.caller(), "shell", "exec > >(cat); echo late")).text


async def test_long_code_and_half_an_emoji_run(box):
    code = typed("memex_execute", {"code": "#" * 300_000 + "\necho ok \ud83d"}, {"code": TEXT})["code"]
    assert (await execute(box.caller(), "bash", code)).text == "ok ?\n"


async def test_python_runs_in_the_projects_virtualenv_and_imports_its_modules(box):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", box.project / ".venv"], check=True)
    write(box.project / "top.py", "N = 1")
    write(box.project / "src/package/__init__.py", "N = 2")
    box.cwd = write(box.project / "sub/near.py", "N = 3").parent
    code = "import os, sys, top, package, near; print(sys.prefix, os.getcwd(), top.N + package.N + near.N)"
    assert (await execute(box.caller(), "python", code)).text == f"{box.project}/.venv {box.cwd} 6\n"
    assert (await execute(box.caller(), "shell", "command -v python")).text == f"{box.project}/.venv/bin/python\n"


async def test_memexs_own_environment_does_not_leak_in(box, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    reply = await execute(box.caller(), "python", "import os; print(os.environ.get('VIRTUAL_ENV')); import memex")
    assert "None" in reply.text
    assert "No module named 'memex'" in reply.text


async def test_python_behaves_as_a_script_does(box):
    code = """import multiprocessing as mp
def double(n): return 2 * n
if __name__ == "__main__":
    with mp.get_context("spawn").Pool(1) as pool: print(pool.map(double, [21]))
    double(None)"""
    reply = await execute(box.caller(), "python", code)
    assert reply.exit_code == 1
    assert all(fact in reply.text for fact in ("[42]", "line 5", "double(None)", "TypeError"))
    assert "start.py" not in reply.text


@pytest.mark.parametrize(
    "code",
    [
        "sloppy = require('dep') + require('./local.cjs'); console.log(sloppy)",
        "import dep from 'dep'; import one from './local.cjs'; console.log(await dep + one)",
        "console.log((await import('dep')).default + require('./local.cjs'))",
    ],
)
async def test_javascript_resolves_the_projects_modules(box, only, code):
    only("node")
    add_dependency(box.project)
    write(box.project / "local.cjs", "module.exports = 1")
    assert (await execute(box.caller(), "javascript", code)).text == "21\n"


@pytest.mark.parametrize("programs", [("node", "tsx"), ("bun",), ("deno",)], ids=lambda names: names[-1])
async def test_typescript_runs_with_whatever_is_there(box, only, programs):
    only(*programs)
    add_dependency(box.project)
    assert (await execute(box.caller(), "typescript", TYPED)).text == "41\n"
    write(box.project / "own.ts", "const n: number = 7; console.log(String(n))")
    assert (await execute_file(box.caller(), "own.ts")).text == "7\n"
    assert (
        await execute_file(box.caller(), "own.ts", language="ts", code="console.log(FILE_CONTENT[6])")
    ).text == "n\n"


async def test_typescript_on_node_alone_strips_types_or_names_what_is_missing(box, only):
    only("node")
    add_dependency(box.project)
    major, minor = map(int, subprocess.check_output(["node", "-v"])[1:].split(b".")[:2])
    reply = await execute(box.caller(), "typescript", TYPED.replace("enum E { A = 1 }", "const E = { A: 1 };"))
    assert reply.text == "41\n" if (major, minor) >= (22, 14) else "npm install -D tsx" in reply.text


async def test_typescript_uses_the_projects_compiler(box, only):
    only("node", "tsc")
    add_dependency(box.project)
    (box.project / "node_modules/typescript").symlink_to(Path(shutil.which("tsc")).resolve().parents[1])
    assert (await execute(box.caller(), "typescript", TYPED)).text == "41\n"


async def test_a_missing_runtime_is_named_and_leaves_no_log(box, only, data):
    only()
    with pytest.raises(NotFound, match="node, bun or deno"):
        await execute(box.caller(), "javascript", "1")
    assert not os.listdir(data / "exec")


@pytest.mark.parametrize(
    ("language", "code", "options", "cause"),
    [
        ("cobol", "x", {}, "not a language"),
        ("shell", " ", {}, "no code"),
        ("shell", "a\0b", {}, "NUL"),
        ("shell", "touch ran", {"timeout": 0}, "timeout"),
        ("shell", "touch ran", {"timeout": float("nan")}, "timeout"),
        ("shell", "touch ran", {"budget": 5}, "budget"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(box, language, code, options, cause):
    with pytest.raises(BadInput, match=cause):
        box.run(code, language, **options)
    assert not (box.project / "ran").exists()


async def test_secrets_in_the_environment_are_dropped_unless_listed(box, monkeypatch):
    secret = [
        "GITHUB_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "OPENAI_API_KEY",
        "PGPASSWORD",
        "npm_config__authToken",
        "DB_PASS",
    ]
    plain = ["GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "KEYBOARD", "NODE_ENV", "NPM_TOKEN"]
    for name in secret + plain:
        monkeypatch.setenv(name, "value")
    box.configure(env=["NPM_*"])
    seen = (await execute(box.caller(), "shell", "env | cut -d= -f1")).text.split()
    assert set(plain) <= set(seen)
    assert not set(secret) & set(seen)
    assert "dropped GITHUB_TOKEN" in (await execute(box.caller(), "shell", 'echo "$GITHUB_TOKEN"')).text


@pytest.mark.parametrize("sandbox", [None, "off"])
async def test_the_hosts_command_rules_hold_for_each_segment(box, sandbox):
    rules = Rule("deny", "rm *", "Bash(rm:*)"), Rule("ask", "git push *", "Bash(git push:*)"), Rule("deny", "node *")
    box.permissions = {"commands": rules}
    for language, code, message in (
        ("shell", "touch ran && (cd . ; rm -f x)", r"denied by the user's rule Bash\(rm:\*\)"),
        ("shell", "touch ran; git push origin", r"needs approval .* host's own"),
        ("javascript", "fs.writeFileSync('ran', '')", "denied"),
    ):
        with pytest.raises(Refused, match=message):
            box.run(code, language, sandbox=sandbox)
    write(box.project / "clean.sh", "touch ran\nrm -f x\n")
    with pytest.raises(Refused, match="denied"):
        await execute_file(box.caller(), "clean.sh")
    assert not (box.project / "ran").exists()
    assert box.run("echo rm x", sandbox=sandbox).text == "rm x\n"


@pytest.mark.parametrize(("codec", "repeats"), [("utf-8-sig", 2), ("utf-16", 10_000), ("cp1252", 10_000)])
@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("shell", 'printf %s "$FILE_CONTENT" | grep -cx "café crème brûlée"'),
        ("python", "import os; assert not os.system('true'); print(os.environ['FILE_CONTENT'].count('brûlée\\n'))"),
        (
            "javascript",
            "require('child_process').execSync(':'); console.log(process.env.FILE_CONTENT.match(/ée\\n/g).length)",
        ),
    ],
    ids=["shell", "python", "javascript"],
)
async def test_file_content_holds_big_and_oddly_encoded_files(box, language, code, codec, repeats):
    if language == "javascript" and not shutil.which("node"):
        pytest.skip("node is not installed")
    (box.project / "menu $(x).txt").write_bytes(("café crème brûlée\r\n" * repeats).encode(codec))
    assert (await execute_file(box.caller(), "menu $(x).txt", language=language, code=code)).text == f"{repeats}\n"


async def test_a_file_runs_by_its_suffix_or_first_line_and_is_never_written(box):
    write(box.project / "tool", "#!/usr/bin/env python3\nimport os; print(os.environ['FILE_PATH'] == __file__)")
    assert (await execute_file(box.caller(), "tool")).text == "True\n"
    table = write(box.project / "table.csv", "a,b\n")
    reply = await execute_file(box.caller(), table, language="python", code="print(FILE_PATH, FILE_CONTENT.split(','))")
    assert reply.text == f"{table} ['a', 'b\\n']\n"
    reply = await execute_file(box.caller(), table, code='echo x >"$FILE_PATH"')
    assert table.read_text() == "a,b\n" or "table.csv changed" in reply.text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_shell_script_runs_as_windows_saves_it(box, codec):
    (box.project / "build.sh").write_bytes("#!/bin/sh\r\nif true; then\r\n echo é ${0##*/}\r\nfi\r\n".encode(codec))
    assert (await execute_file(box.caller(), "build.sh")).text == "é build.sh\n"


async def test_a_file_that_cannot_be_used_is_refused_with_the_cause(box):
    write(box.home / ".ssh/key", "s3cret")
    write(box.project / ".env", "s3cret")
    write(box.project / "big.csv", "x" * 2**21)
    (box.project / "link").symlink_to(".env")
    os.mkfifo(box.project / "pipe")
    box.permissions = {"reads": (Rule("deny", f"{box.project}/.env", "Read(./.env)"),)}
    box.configure(run={"file_mb": 1})
    for path, error, cause in (
        ("link", Refused, r"Read\(./.env\)"),
        ("~/.ssh/key", Refused, "credentials"),
        ("big.csv", Refused, "FILE_PATH"),
        ("absent", NotFound, "Check the path"),
        ("pipe", BadInput, "not an ordinary file"),
        (".", BadInput, "not an ordinary file"),
    ):
        with pytest.raises(error, match=cause):
            await execute_file(box.caller(), path, code='echo "$FILE_CONTENT"')
    with pytest.raises(BadInput, match="not a script"):
        await execute_file(box.caller(), "big.csv")


async def test_a_batch_runs_in_order_and_answers_its_queries_within_one_budget(box):
    box.permissions = {"commands": (Rule("deny", "rm *", "Bash(rm:*)"),)}
    noise = "seq -f 'step %g finished' 4000"
    commands = [
        ("make", "echo made >thing"),
        ("clean", "rm thing"),
        ("show", "cat thing"),
        ("build", f"{noise}; echo 'the artifact checksum is 9f3c77'; {noise}"),
        ("deploy", f"{noise}; echo 'listening on port 8443'; {noise}; exit 2"),
    ]
    result = await batch(box.caller(), commands, ["artifact checksum", "which port is it listening on"])
    assert len(result.text.encode()) <= 4096
    assert [run.exit_code for run in result.runs] == [0, 0, 0, 2]
    assert all(fact in result.text for fact in ("## show\nmade\n", "Bash(rm:*)", "9f3c77", "8443", "exit 2"))
    assert all(run.ref in result.text for run in result.runs[2:])
    with pytest.raises(BadInput, match="1 to 50"):
        await batch(box.caller(), [])


def test_a_reply_says_when_stderr_is_out_of_its_order(box):
    assert (
        box.run("echo lint; echo bad >&2; echo test").text
        == "[exit 0; stderr's 1 line after stdout]\nlint\ntest\nbad\n"
    )
    assert box.run("echo out; echo bad >&2").text == "out\nbad\n"


def test_source_that_fits_the_cap_comes_whole(box, project):
    source = write(project / "app.py", "".join(f"def f{n}():\n    return {n}\n" for n in range(400))).read_text()
    assert source in box.run("cat app.py").text
