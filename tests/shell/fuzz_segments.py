"""Fuzz the segmenter and all that reads its segments. It needs `pip install atheris`.

    python tests/shell/fuzz_segments.py -max_total_time=60 -timeout=5

What it finds belongs in test_segments.py.
"""

import sys

import atheris

with atheris.instrument_imports(include=["memex", "bashlex"]):
    import bashlex  # noqa: F401

    from memex import routing
    from memex.permissions import Permissions, Rule

PIECES = [
    *"|&;()<>{}[]'\"`$\\#!=*~\n\t\0",
    *[" "] * 12,
    *[
        "&&",
        "||",
        "|&",
        "$(",
        "${",
        "$((",
        "))",
        "<(",
        "$'",
        "\\x",
        "\\U",
        "<<",
        "<<-",
        "<<<",
        ">&",
        "2>&1",
        "&>",
        ";;",
    ],
    *[
        "if ",
        "then ",
        "fi",
        "for ",
        " in ",
        "do ",
        "done",
        "while ",
        "case ",
        "esac",
        "[[ ",
        " ]]",
        "function ",
        "\nE\n",
    ],
    *["sudo ", "env ", "time ", "xargs ", "eval ", "bash -c ", "ssh ", "find ", "-exec ", "python ", "node ", "cd "],
    *["curl ", "wget ", "grep ", "git log ", "make ", "cat ", "head ", "sed ", "jq ", "rm ", "http://", "a.log", "a.b"],
    *["-", "--", "-c", "-m", "-n", "-o", "-r", "-S", "1", "9" * 30, "²", "é", "\udc80", "E", "a", "/", ":", "@", "p"],
]
FORBIDDEN = Permissions(commands=(Rule("deny", "rm *"),), reads=(Rule("deny", "/a/**/b"),))
EXCLUDED = routing.ExcludeSettings(commands=("b",), domains=("b.example",), paths=("b",))


def check(data):
    command = "".join(PIECES[byte] if byte < len(PIECES) else chr(byte % 128) for byte in data)
    verdict = routing.route(command, routing.Abilities(fresh_shell=len(data) % 2 == 0))
    assert verdict.verdict != "rewrite" or command in verdict.command
    routing.wants_exact_text(command)
    routing.purpose_of(command)
    EXCLUDED.excludes_command(command)
    FORBIDDEN.command(command)
    assert FORBIDDEN.command(f"rm x\n{command}")


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
