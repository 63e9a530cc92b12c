"""What to do with an agent's call before it runs: pass, hint, rewrite or block."""

from memex.abilities import Abilities
from memex.routing.bulk_files import is_bulk_file
from memex.routing.purpose import Purpose, capture_of, is_raw, purpose_of, wants_exact_text
from memex.routing.router import Verdict, route, route_fetch
from memex.routing.rulebook import trigger_programs
from memex.routing.settings import ExcludeSettings, RoutingSettings

__all__ = [
    "Abilities",
    "ExcludeSettings",
    "Purpose",
    "RoutingSettings",
    "Verdict",
    "capture_of",
    "is_bulk_file",
    "is_raw",
    "purpose_of",
    "route",
    "route_fetch",
    "trigger_programs",
    "wants_exact_text",
]
