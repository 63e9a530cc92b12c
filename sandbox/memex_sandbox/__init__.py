"""Run a program confined by one policy, within limits, and leave no process behind.

For example, with a back end from `find_backend()`:

    policy = Policy((Rule(project, Access.WRITE), Rule(home / ".ssh", Access.NONE)), network=False)
    with Runner() as runner:
        outcome = runner.run(Job(["make"], project, os.environ), log.write, confined=(backend, policy))
"""

from memex_sandbox.backend import Backend
from memex_sandbox.choosing import find_backend
from memex_sandbox.limits import Limits
from memex_sandbox.policy import Access, Policy, Rule, StandIn
from memex_sandbox.runner import Job, Outcome, Runner, SandboxError

__all__ = [
    "Access",
    "Backend",
    "Job",
    "Limits",
    "Outcome",
    "Policy",
    "Rule",
    "Runner",
    "SandboxError",
    "StandIn",
    "find_backend",
]
