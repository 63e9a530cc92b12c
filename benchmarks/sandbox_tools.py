"""Package managers and build tools, outside the sandbox and in it on each back end, on tiny local projects.

    python -m benchmarks.sandbox_tools [TOOL…]

Each tool runs in a home folder that has never seen it, and in one that has. A run in the sandbox must give each
command's exit status and the project's files as outside. A tool that is not on PATH is skipped. No network is used.
"""

import argparse
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scratch import MEMEX, scratch
from memex import config
from memex_sandbox.choosing import candidates

WHEEL = "hello-1-py3-none-any.whl"
MAVEN_REPOSITORY = Path("/usr/share/maven-repo")
"""Debian's. With libmaven-compiler-plugin-java and junit5 it holds all that a compilation needs."""


def wheel() -> bytes:
    files = {
        "hello.py": "def main():\n    print('built')\n",
        "hello-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1\n",
        "hello-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "hello-1.dist-info/entry_points.txt": "[console_scripts]\nhello = hello:main\n",
        "hello-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def tarball() -> bytes:
    files = {
        "package.json": json.dumps({"name": "hello", "version": "1.0.0", "bin": {"hello": "index.js"}}),
        "index.js": "#!/usr/bin/env node\nconsole.log('built')\n",
    }
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size, entry.mode = len(text), 0o755
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


@dataclass(frozen=True)
class Tool:
    files: dict[str, str | bytes]
    commands: list[str]


def maven_commands() -> list[str]:
    plugins = sorted(MAVEN_REPOSITORY.glob("org/apache/maven/plugins/maven-compiler-plugin/*.*.*"))
    goals = [f"org.apache.maven.plugins:maven-compiler-plugin:{plugin.name}:compile" for plugin in plugins[-1:]]
    return ["mvn -q -o validate", *(f"mvn -q -s settings.xml {goal} && java -cp target/classes A" for goal in goals)]


PYTHON = {
    WHEEL: wheel(),
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = []\n'
    "[tool.poetry]\npackage-mode = false\n",
}
NODE = {"hello.tgz": tarball(), "package.json": '{"name": "app", "version": "1.0.0", "scripts": {"test": "hello"}}'}
JAVA = {"src/main/java/A.java": 'class A { public static void main(String[] a) { System.out.println("built"); } }'}
TOOLS = {
    "uv": Tool(
        PYTHON,
        [
            *(f"uv add --offline ./{WHEEL}", "uv sync --offline", "uv run --offline hello", "uv pip list"),
            *(f"uvx --offline --from ./{WHEEL} hello", f"uv run --offline --no-project --with ./{WHEEL} hello"),
            *("uv tool list", "uv python list --offline", "uv init --offline sub", "uv cache prune"),
        ],
    ),
    "poetry": Tool(PYTHON, [f"poetry add ./{WHEEL}", "poetry install", "poetry run hello", "poetry check --lock"]),
    "npm": Tool(
        NODE,
        [
            *("npm install --offline --no-audit ./hello.tgz", "npm ci --offline --no-audit", "npm test"),
            *("npx --offline --yes --package ./hello.tgz hello", "npm pack"),
        ],
    ),
    "pnpm": Tool(
        NODE,
        [
            *("pnpm add --offline ./hello.tgz", "pnpm install --offline --frozen-lockfile", "pnpm test"),
            *("pnpm exec hello", 'pnpm --package "$PWD/hello.tgz" dlx hello', "pnpm pack"),
            'pnpm store path | grep "^$HOME/"',
        ],
    ),
    "yarn": Tool(NODE, ["yarn add hello@file:./hello.tgz", "yarn install", "yarn test", "yarn pack"]),
    "bun": Tool(
        {**NODE, "a.test.ts": 'import {test} from "bun:test"; test("a", () => {})'},
        [
            "bun add ./hello.tgz",
            "bun install",
            "bun run test",
            "bun test",
            "bunx hello",
            "bun build a.test.ts --target bun",
        ],
    ),
    "go": Tool(
        {"a.go": 'package main\n\nfunc main() { println("built") }\n', "a_test.go": "package main\n"},
        ["go mod init example.test/a", "go mod tidy", "go build -o a . && ./a", "go run .", "go fmt ./..."],
    ),
    "cargo": Tool(
        {"src/main.rs": 'fn main() { println!("built"); }'},
        ["cargo init --name a", "cargo build --offline", "cargo run --offline", "cargo test --offline", "cargo clean"],
    ),
    "mvn": Tool(
        {
            **JAVA,
            "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId>"
            "<version>1</version></project>",
            "settings.xml": "<settings><mirrors><mirror><id>local</id><mirrorOf>*</mirrorOf>"
            f"<url>{MAVEN_REPOSITORY.as_uri()}</url></mirror></mirrors></settings>",
        },
        maven_commands(),
    ),
    "gradle": Tool(
        {**JAVA, "settings.gradle": "", "build.gradle": "plugins { id 'java' }"},
        ["gradle --offline build; status=$?; gradle --stop; exit $status"],
    ),
}
_CHANGING = re.compile(r"__pycache__|\.gradle/|^\.git/|^build/(tmp|reports)/")
"""Files whose names or presence differ between two runs outside."""


def play(tool: Tool, project: Path, backend: str | None) -> tuple[list[tuple[int, str]], set[str]]:
    """Each command's exit status and output in a new project, and the files that the project has afterwards."""
    for entry in project.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    subprocess.run(["git", "init", "-q"], check=True)
    for name, content in tool.files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content.encode() if isinstance(content, str) else content)
    config.user_file().parent.mkdir(parents=True, exist_ok=True)
    config.user_file().write_text(f'[sandbox]\nbackend = "{backend or "auto"}"\n')
    start = [MEMEX, "run", "--timeout", "600"] if backend else ["bash", "-c"]
    done = [subprocess.run([*start, line], input="", capture_output=True, text=True) for line in tool.commands]
    names = (str(path.relative_to(project)) for path in project.rglob("*"))
    return [(one.returncode, one.stdout + one.stderr) for one in done], {n for n in names if not _CHANGING.search(n)}


def differences(name: str, backends: list[str]) -> list[str]:
    tool, found = TOOLS[name], []
    rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    with scratch() as project:
        os.environ.update(RUSTUP_HOME=rustup, GOTOOLCHAIN="local", YARN_ENABLE_TELEMETRY="0")
        os.environ["JAVA_TOOL_OPTIONS"] = f"-Duser.home={Path.home()}"  # Java does not read HOME
        expected, files = play(tool, project, None)
        found += [
            f"outside: `{line}`: {text}" for line, (code, text) in zip(tool.commands, expected, strict=True) if code
        ]
        for home in ("used", "new"):
            for backend in backends:
                if home == "new":
                    shutil.rmtree(Path.home())
                    Path.home().mkdir()
                results, made = play(tool, project, backend)
                for line, (code, text), (wanted, _) in zip(tool.commands, results, expected, strict=True):
                    if code != wanted or "the sandbox " in text:
                        found.append(f"{backend}, {home} home: `{line}`: {text[:700]}")
                if made != files:
                    found.append(f"{backend}, {home} home: files differ: {sorted(made ^ files)[:5]}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", metavar="TOOL", default=list(TOOLS))
    backends = [backend.NAME for backend in candidates() if backend.problem() is None]
    failed = False
    for name in parser.parse_args().tools:
        if not shutil.which(name):
            print(f"{name}: not installed")
            continue
        found = differences(name, backends)
        failed |= bool(found)
        print(f"{name}: {len(TOOLS[name].commands)} commands on {' and '.join(backends)}, {len(found)} differences")
        print("".join(f"  {line.strip()}\n" for line in found), end="", flush=True)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
