"""What to do with an agent's call before it runs: pass, hint, rewrite or block."""

from memex.abilities import Abilities
from memex.routing.purpose import Purpose, capture_of, purpose_of
from memex.routing.questions import is_bulk_file, is_raw, never_ends, trigger_programs, trigger_words, wants_exact_text
from memex.routing.router import route, route_fetch
from memex.routing.settings import ExcludeSettings, RoutingSettings
from memex.routing.verdict import Verdict

__all__ = [
    "Abilities",
    "ExcludeSettings",
    "Purpose",
    "RoutingSettings",
    "Verdict",
    "capture_of",
    "is_bulk_file",
    "is_raw",
    "never_ends",
    "purpose_of",
    "route",
    "route_fetch",
    "trigger_programs",
    "trigger_words",
    "wants_exact_text",
]
