"""Ordinary builds work unchanged, with the default limits."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from benchmarks.sandbox_tools import WHEEL, tarball, wheel
from tests.support.programs import OUTER_ENV
from tests.support.sandbox import BACKENDS, boxes, write

box = boxes(*BACKENDS)
BUILDS = {
    "make": ("make", {"Makefile": "all: a\n\t./a\n", "a.c": '#include <stdio.h>\nint main() { puts("built"); }'}),
    "pytest": (
        "pytest -qs",
        {"test_a.py": "def test_a(tmp_path):\n (tmp_path / 'a').touch()\n print('built')"},
    ),
    "npm": (
        "npm install --offline --no-audit ./dep && npm test",
        {
            "package.json": '{"scripts": {"test": "node -p \\"require(\'dep\')\\""}}',
            "dep/package.json": '{"name": "dep", "version": "1.0.0"}',
            "dep/index.js": "module.exports = 'built'",
        },
    ),
    "uv": (f"uv tool run --offline --python /usr/bin/python3 --from ./{WHEEL} hello", {WHEEL: wheel()}),
    "pnpm": (
        'pnpm add --offline ./hello.tgz && pnpm store path | grep "^$HOME/" && pnpm exec hello',
        {"package.json": "{}", "hello.tgz": tarball()},
    ),
    "cargo": (
        "cargo build --offline && target/debug/a",
        {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"', "src/main.rs": 'fn main() { println!("built"); }'},
    ),
    "go": (
        "go build -o a . && ./a",
        {"go.mod": "module a\n", "a.go": 'package main\nfunc main() { println("built") }'},
    ),
    "javac": (
        "javac A.java && java A",
        {
            "A.java": "class A { public static void main(String[] a) throws Exception {"
            ' java.io.File.createTempFile("abc", null); System.out.println("built"); } }'
        },
    ),
}


@pytest.mark.parametrize("tool", ["make", *(pytest.param(tool, marks=pytest.mark.slow) for tool in list(BUILDS)[1:])])
def test_a_build_works(box, tool, monkeypatch):
    program = shutil.which(tool, path=f"{Path(sys.executable).parent}:{OUTER_ENV['PATH']}")
    if not program or (box.user and not all(folder.stat().st_mode & 1 for folder in Path(program).parents)):
        pytest.skip(f"{tool} is not installed for this user")
    monkeypatch.setenv("PATH", f"{Path(program).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("RUSTUP_HOME", OUTER_ENV.get("RUSTUP_HOME", f"{OUTER_ENV.get('HOME')}/.rustup"))
    write(box.home / ".cargo/credentials.toml", '[registry]\ntoken = "s3cret"')
    command, files = BUILDS[tool]
    for name, text in files.items():
        write(box.project / name).write_bytes(text.encode() if isinstance(text, str) else text)
    reply = box.run(command, timeout=300)
    assert reply.exit_code == 0, reply.text
    assert "built\n" in reply.text
    assert "sandbox" not in reply.text
