"""Programs whose job is to run another one."""

import re
from dataclasses import dataclass

from memex.shell.segment import Words, program_name

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(\[[^\]]*\])?\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})


@dataclass(frozen=True)
class Wrapper:
    valued: str = ""
    """Its options that take the next word as their value."""
    operands: int = 0
    """How many words of its own come before the command."""
    inert: str = ""
    """Options with which it runs nothing."""
    script: str = ""
    """Options whose value is a command line."""
    joins: bool = False
    """It joins the remaining words and gives them to a shell."""
    remote: bool = False
    repeats: bool = False


@dataclass(frozen=True)
class Inner:
    """What a wrapper runs: a program with its arguments, or a command line for a shell."""

    argv: Words = ()
    script: str | None = None
    remote: bool = False
    repeats: bool = False


_PLAIN = "nohup setsid builtin noglob nocorrect coproc unbuffer chronic busybox torsocks proxychains valgrind corepack"
_CONTAINER = Wrapper(
    "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --net --entrypoint "
    "--platform --mount -m --memory --cpus --gpus --add-host -l --label --index --cap-add --device --pull",
    operands=1,
    inert="-d --detach",
    remote=True,
)
_NPX = Wrapper("-p --package -w --workspace --prefix", script="-c --call")
_UV = Wrapper("-p --python -w --with --from --extra --group --package --project --directory --env-file --spec")
_CONDA = Wrapper("-n --name -p --prefix --cwd -e --environment")
_WRAPPERS = {
    **dict.fromkeys(_PLAIN.split(), Wrapper()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "bundle exec"), Wrapper()),
    **dict.fromkeys(
        ("composer exec", "cross-env", "xcrun", "nyc", "c8", "mise exec", "nix develop", "asdf exec"), Wrapper()
    ),
    **dict.fromkeys(("npx", "bunx", "pnpx", "npm exec", "pnpm exec", "pnpm dlx", "yarn dlx", "yarn exec"), _NPX),
    **dict.fromkeys(("uv run", "uvx", "pipx run"), _UV),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run", "pixi run"), _CONDA),
    **{
        f"{engine} {verb}": _CONTAINER
        for engine in ("docker", "podman", "docker compose", "docker-compose")
        for verb in ("exec", "run")
    },
    **dict.fromkeys(("timeout", "gtimeout"), Wrapper("-s --signal -k --kill-after", operands=1)),
    "sudo": Wrapper("-u --user -g --group -C -D --chdir -h -p -R -T -U", inert="-l --list -e --edit -v"),
    "doas": Wrapper("-u -C"),
    "su": Wrapper("-s --shell -g", operands=1, script="-c --command"),
    "env": Wrapper("-u --unset -C --chdir -P", script="-S --split-string"),
    "time": Wrapper("-f --format -o --output"),
    "command": Wrapper(inert="-v -V"),
    "exec": Wrapper("-a"),
    "eval": Wrapper(joins=True),
    "nice": Wrapper("-n --adjustment"),
    "ionice": Wrapper("-c --class -n --classdata"),
    "stdbuf": Wrapper("-i -o -e"),
    "caffeinate": Wrapper("-t -w"),
    "taskset": Wrapper(operands=1),
    "chroot": Wrapper(operands=1),
    "direnv exec": Wrapper(operands=1),
    "dotenv": Wrapper("-e -f -v"),
    "xvfb-run": Wrapper("-n -s -e -f"),
    "strace": Wrapper("-e -o -p -s -u -P"),
    "flock": Wrapper("-w --timeout -E", operands=1, script="-c --command"),
    "watch": Wrapper("-n --interval", joins=True, repeats=True),
    "xargs": Wrapper(
        "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars", repeats=True
    ),
    "git submodule foreach": Wrapper(joins=True, repeats=True),
    "parallel": Wrapper("-j --jobs -n -N -a -I", joins=True, repeats=True),
    "ssh": Wrapper("-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W", operands=1, joins=True, remote=True),
    "kubectl exec": Wrapper("-n --namespace -c --container --context", operands=1, remote=True),
}
_GLOBAL_VALUED = re.compile(
    r"-[CcfFHn]|--(git-dir|work-tree|namespace|context|kubeconfig|file|env-file|profile|project(-name)?|filter|prefix"
    r"|dir(ectory)?|cwd)"
)
_PYTHON = re.compile(r"(python|pypy)[\d.]*|py")


def inner_commands(argv: Words, stdin: str | None = None) -> list[Inner]:
    """What `argv` runs in its own place, if it is a wrapper. `stdin` is its heredoc."""
    program = program_name(argv[0])
    if program in SHELLS:
        return _shell(argv[1:], stdin)
    if _PYTHON.fullmatch(program):
        return _python_module(argv[1:])
    name, args = program, argv[1:]
    if program == "node":
        script = next((at for at, word in enumerate(args) if not word.startswith("-")), None)
        return [Inner(args[script:])] if script is not None and "node_modules/.bin/" in args[script][:200] else []
    for _ in range(2):
        if name not in _WRAPPERS and (args := skip_global_options(args)):
            name, args = f"{name} {args[0]}", args[1:]
    return _unwrap(_WRAPPERS[name], args) if name in _WRAPPERS else []


def skip_global_options(args: Words) -> Words:
    """From the subcommand on, as in `git -C lib push` or `kubectl -n prod exec`."""
    at = 0
    while at < len(args) and args[at].startswith("-"):
        at += 2 if _GLOBAL_VALUED.fullmatch(args[at]) else 1
    return args[at:]


def side_commands(argv: Words) -> list[Inner]:
    """What `argv` runs beside its own work: `find -exec`, `fd -x` and `trap`."""
    program = program_name(argv[0])
    if program == "trap":
        return [Inner(script=word) for word in argv[1:] if not word.startswith("-")][:1]
    if program not in ("find", "fd", "fdfind"):
        return []
    starts = ("-exec", "-execdir", "-ok", "-okdir") if program == "find" else ("-x", "-X", "--exec", "--exec-batch")
    found: list[list[str]] = []
    collecting = False
    for word in argv[1:]:
        if collecting and word in (";", "+"):
            collecting = False
        elif collecting:
            found[-1].append(word)
        elif word in starts:
            collecting = True
            found.append([])
    return [Inner(tuple(words), repeats=True) for words in found if words]


def _unwrap(wrapper: Wrapper, args: Words) -> list[Inner]:
    valued, scripts = wrapper.valued.split(), wrapper.script.split()
    operands, at = wrapper.operands, 0
    while at < len(args):
        word = args[at]
        if word.startswith("-"):
            option, value = _option(word, valued + scripts)
            if option in wrapper.inert.split():
                return []
            if value is None and option in valued + scripts:
                at += 1
                value = args[at] if at < len(args) else ""
            if option in scripts:
                return [Inner(script=" ".join((value or "", *args[at + 1 :])))]
        elif operands:
            operands -= 1
        else:
            script = " ".join(args[at:]) if wrapper.joins else None
            return [Inner(args[at:], script, wrapper.remote, wrapper.repeats)]
        at += 1
    return []


def _option(word: str, valued: list[str]) -> tuple[str, str | None]:
    """The option in `word` that takes a value, if any, with the value if it is attached: `-Eu`, `-uroot`."""
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        return name, value if equals else None
    for at, letter in enumerate(word[1:], 2):
        if f"-{letter}" in valued:
            return f"-{letter}", word[at:] or None
    return word, None


def _shell(args: Words, stdin: str | None) -> list[Inner]:
    letters = ""
    words = iter(args)
    for word in words:
        if word in ("--rcfile", "--init-file") or re.fullmatch(r"[-+][a-zA-Z]*[oO]", word):
            next(words, None)
        if not word.startswith(("-", "+")):
            if "c" in letters:
                return [Inner(script=word)]
            if "s" not in letters:
                return []
        elif not word.startswith("--"):
            letters += word
    return [] if stdin is None or "n" in letters else [Inner(script=stdin)]


def _python_module(args: Words) -> list[Inner]:
    for at, word in enumerate(args):
        if word.startswith("-m"):
            argv = args[at + 1 :] if word == "-m" else (word[2:], *args[at + 1 :])
            return [Inner(argv)] if argv else []
        if word in ("-c", "-") or not (word.startswith("-") or (at and args[at - 1] in ("-W", "-X"))):
            break
    return []
