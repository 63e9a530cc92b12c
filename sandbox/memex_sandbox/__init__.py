"""Run a program confined by one policy, within limits, and leave no process behind.

policy = Policy((Rule(project, Access.WRITE), Rule(home / ".ssh", Access.NONE)), network=False)
outcome = run(Job(["make"], project, os.environ), sys.stdout.buffer.write, confined=(find_backend(), policy))
"""

from memex_sandbox.backend import Backend
from memex_sandbox.backends import find_backend
from memex_sandbox.policy import Access, Policy, Rule
from memex_sandbox.runner import Job, Limits, Outcome, SandboxError, run

__all__ = ["Access", "Backend", "Job", "Limits", "Outcome", "Policy", "Rule", "SandboxError", "find_backend", "run"]
