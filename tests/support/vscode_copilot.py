"""The runtime of VS Code's Copilot harness, driven through its SDK by a scripted model. The editor is not run."""

import json
from pathlib import Path

from tests.support.hosts import HOSTS, host_env
from tests.support.scripted import Talk, openai_model

SDK = HOSTS / "copilot-sdk/node_modules/@github/copilot-sdk/dist/index.js"


def converse(script, *, cwd=".", prompt="Do the task.", env=None, forward=True, **options):
    """With `forward`, the servers in the editor's own mcp.json are handed to the runtime, as VS Code does."""
    assert SDK.exists(), f"{SDK} is missing: run scripts/install-hosts"
    talk, file = Talk(script, **options), Path.home() / ".config/Code/User/mcp.json"
    servers = json.loads(file.read_text())["servers"] if forward and file.exists() else {}
    forwarded = json.dumps({name: {**server, "tools": ["*"]} for name, server in servers.items()})
    with openai_model(talk) as url:
        command = [HOSTS / "node/bin/node", Path(__file__).with_suffix(".mjs"), SDK, f"{url}/v1", prompt, forwarded]
        return talk.run(command, cwd, host_env(AI_AGENT="github_copilot_vscode_agent", **(env or {})))
