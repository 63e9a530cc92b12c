"""The real Copilot CLI, driven by a scripted model."""

from tests.support.hosts import HOSTS, host_env, program
from tests.support.scripted import Talk, openai_model, text_of

APPROVE_ALL, RESUME, TRUST, PLAN = ["--allow-all"], ["--continue"], ["--trust-folder"], ["--allow-all", "--plan"]


def bash(command, **more):
    return "bash", {"command": command, "description": "Run it", "initial_wait": 120, **more}


def read(path):
    return "view", {"path": str(path)}


def converse(script, *, cwd=".", prompt="Do the task.", env=None, flags=APPROVE_ALL, **options):
    talk = Talk(script, **options)
    with openai_model(talk, _asks_for_a_summary) as url:
        environment = host_env(
            COPILOT_OFFLINE="true",
            COPILOT_PROVIDER_BASE_URL=f"{url}/v1",
            COPILOT_PROVIDER_API_KEY="dummy",
            COPILOT_MODEL="scripted",
            # It unpacks 235 MB of itself on first use.
            COPILOT_PKG_CACHE_HOME=str(HOSTS / "copilot-cli/cache"),
            **(env or {}),
        )
        return talk.run([program("copilot-cli", "copilot"), "-p", prompt, *flags], cwd, environment)


def _asks_for_a_summary(request):
    return "<overview>" in text_of(request["messages"][-1])
