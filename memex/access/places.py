"""The places that the sandbox treats specially. Unless a path is absolute, it starts from the home folder."""

# ruff: noqa: SIM905

import os
from collections.abc import Iterable, Iterator

CREDENTIALS = """
    .ssh .gnupg .password-store .netrc .git-credentials .pgpass .my.cnf .pypirc .vault-token .boto .s3cfg
    .aws .azure .kube .oci .docker/config.json .terraform.d/credentials.tfrc.json .pulumi/credentials.json .fly
    .terraformrc .databrickscfg .kaggle
    .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings-security.xml
    .cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings
    .bash_history .zsh_history .psql_history .mysql_history .local/share/fish/fish_history .thunderbird
    .mozilla snap/firefox snap/chromium .var/app/org.mozilla.firefox .var/app/com.google.Chrome
    Library/Keychains Library/Cookies Library/Safari Library/Containers/com.apple.Safari
""".split()
AGENTS = """
    .claude .claude.json .claude.json.backup .codex .gemini .cursor .copilot .openclaw .local/share/opencode
""".split()
AGENT_TOOLS = (".claude/skills", ".claude/plugins", ".codex/skills")
"""Scripts that an agent is meant to run."""
CONFIG_CREDENTIALS = [
    *"""
    gcloud gh glab-cli hub git/credentials doctl rclone op sops containers/auth.json pypoetry/auth.toml
    github-copilot opencode Code/User Cursor/User
    google-chrome google-chrome-beta chromium BraveSoftware microsoft-edge mozilla opera vivaldi
    Google/Chrome Chromium Firefox Arc com.operasoftware.Opera Vivaldi
    """.split(),
    *("Google/Chrome Beta", "Google/Chrome Canary", "Microsoft Edge"),
]
"""In the XDG config folder, and in `Library/Application Support` on macOS."""
CREDENTIAL_VARIABLES = """
    CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME OPENCLAW_STATE_DIR GNUPGHOME SSH_AUTH_SOCK KUBECONFIG NETRC GH_CONFIG_DIR
    AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG
    AZURE_CONFIG_DIR CURSOR_CONFIG_DIR OPENCLAW_CONFIG_PATH
""".split()
"""Each holds the path of a credential that is not in its usual place."""
SERVICES = """
    /run/docker.sock /run/podman /run/containerd /run/systemd/private /run/dbus /run/secrets .docker/run
    /run/user/{uid}/bus /run/user/{uid}/systemd /run/user/{uid}/gnupg /run/user/{uid}/keyring /run/user/{uid}/gcr
    /run/user/{uid}/podman /run/user/{uid}/docker.sock /tmp/tmux-{uid} /etc/shadow
""".split()
"""Sockets that would run a command outside the sandbox, and secrets of the system."""

CACHES = """
    .cache .npm .pnpm-store .local/state/pnpm .yarn/berry .bun/install/cache .node-gyp .ccache
    .cargo/registry .cargo/git .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache
    go/pkg .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/native .gradle/.tmp
    .gradle/notifications .gradle/workers .local/share/kotlin .ivy2 .nuget/packages .pub-cache Library/Caches
""".split()
CACHE_VARIABLES = """
    PIP_CACHE_DIR UV_CACHE_DIR npm_config_cache NPM_CONFIG_CACHE YARN_CACHE_FOLDER GOCACHE GOMODCACHE
    CARGO_TARGET_DIR CCACHE_DIR SCCACHE_DIR DENO_DIR
""".split()
MOVABLE = {
    ".docker": "DOCKER_CONFIG",
    ".cache/huggingface": "HF_HOME",
    ".cargo": "CARGO_HOME",
    "go": "GOPATH",
    ".gradle": "GRADLE_USER_HOME",
    ".bun": "BUN_INSTALL",
    ".cache": "XDG_CACHE_HOME",
    ".config": "XDG_CONFIG_HOME",
    ".local/share": "XDG_DATA_HOME",
    ".local/state": "XDG_STATE_HOME",
}
"""The variable that moves each of these folders."""
_MOVABLE_STARTS = tuple(MOVABLE)
CACHES_TO_MAKE = {
    "uv": [".cache/uv"],
    "pip": [".cache/pip"],
    "poetry": [".cache/pypoetry"],
    "npm": [".npm"],
    "pnpm": [".cache/pnpm", ".local/state/pnpm"],
    "yarn": [".cache/yarn", ".yarn/berry"],
    "bun": [".bun/install/cache"],
    "cargo": [".cargo/registry", ".cargo/git"],
    "go": [".cache/go-build", "go/pkg"],
    "mvn": [".m2/repository", ".m2/wrapper"],
    "gradle": [name for name in CACHES if name.startswith(".gradle/")],
}
TOOL_NAMES = {
    "uvx": "uv",
    "npx": "npm",
    "pnpx": "pnpm",
    "bunx": "bun",
    "package-lock.json": "npm",
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "Cargo.toml": "cargo",
    "go.mod": "go",
    "pom.xml": "mvn",
    **dict.fromkeys(("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"), "gradle"),
}
"""Other commands of a tool, and the files by which a project shows that it uses one."""
PNPM_SETTINGS = (
    ".config/pnpm/config.yaml",
    ".config/pnpm/rc",
    "Library/Preferences/pnpm/config.yaml",
    "Library/Preferences/pnpm/rc",
    ".npmrc",
)

SYSTEM = """
    bin sbin lib lib32 lib64 libx32 usr etc opt var run dev proc sys nix gnu snap System Library Applications private
""".split()
"""The folders at the top of the disk that programs need. Where the host fences reading in, the others are closed."""
SHARED_TEMP = ("/tmp", "/var/tmp", "/run/media")
TOOLS = """
    .cargo .rustup .nvm .volta .bun .deno .pyenv .rbenv .asdf .sdkman .m2 .gradle .pip .npmrc .yarnrc .yarnrc.yml
    .local/lib .local/share/uv .local/share/pipx .local/share/mise .local/share/pnpm .local/share/fnm
    .config/pip .config/uv .config/go .config/pnpm .config/pypoetry .config/mise
""".split()

START_UP = """
    .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .gitconfig
    .config .local .cargo/bin .cargo/config.toml Library/LaunchAgents
""".split()
"""What runs outside the sandbox later. They matter where `[sandbox] writable` opens the home folder."""
RESERVED_IN_HOME = (".ssh", ".claude", ".codex", ".gemini", ".cursor", ".copilot", ".config")

PROJECT_SETTINGS = """
    .memex.toml .mcp.json .claude .codex .gemini .cursor .opencode opencode.json opencode.jsonc .github/hooks
    .vscode/settings.json .vscode/mcp.json .vscode/tasks.json .husky
""".split()
"""From the project's root."""
RESERVED_IN_PROJECT = """
    .memex.toml .mcp.json .claude/settings.json .claude/settings.local.json .claude/skills .claude/agents
    .codex/config.toml .codex/hooks.json .codex/rules .gemini/settings.json .gemini/policies
    .cursor/hooks.json .cursor/mcp.json .cursor/cli.json .cursor/sandbox.json
""".split()
"""Those of the settings that give a host hooks, servers or permissions. Only an installed host's count."""
RELOADED = (".claude/settings.json", ".claude/settings.local.json", ".cursor/hooks.json", ".cursor/mcp.json")
"""Those that a running host obeys as soon as they are written."""
_RULES = rb'"(?:deny|ask)"\s*:\s*\[(?:[\s,]|"(?:[^"\\]|\\.)*+")*+\]|"allow"\s*:\s*\[\s*\]'
GRANTS_NOTHING = rb'\s*(?:\{\s*(?:"permissions"\s*:\s*\{(?:[\s,]|%b)*+\}\s*)?\}\s*)?' % _RULES
"""A settings file that is empty or only forbids. Renaming one that the user has just written would lift its rules."""


def in_variables(names: Iterable[str]) -> list[str]:
    """The absolute paths that these environment variables hold."""
    return [path for name in names for path in os.environ.get(name, "").split(os.pathsep) if path.startswith("/")]


def moved(name: str) -> Iterator[str]:
    """Where `name` is, if a variable has moved its folder."""
    for folder, variable in MOVABLE.items() if name.startswith(_MOVABLE_STARTS) else ():
        if f"{name}/".startswith(f"{folder}/"):
            yield from (path + name.removeprefix(folder) for path in in_variables([variable])[:1])
