"""What the user's host forbids, in a form that no host's name appears in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Permissions:
    pass
