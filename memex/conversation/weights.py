"""Every weight and threshold by which the engine ranks messages. Scores are log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    # The question's words: in the message, within two messages of it, and fading with distance.
    own: float = 1.6
    near: float = 2.6
    topic: float = 2.0
    fading: float = 0.92
    dilution: float = 0.2
    """How much less the words count in a very long message, which holds some by chance."""
    exact: float = 3.0
    """For a rare identifier, number or quoted phrase."""
    meaning: float = 2.5

    # Who said it, and when.
    speaker: float = 2.3
    role: float = 1.0
    date: float = 3.0
    recent: float = 0.4
    session: float = 0.1
    quiet: float = -3.0
    """For a heartbeat, or a reply of memex's own tools."""

    # Salience, which is judged from the message alone when it is stored.
    new_subjects: float = 0.7
    tool_subjects: float = 0.3
    particulars: float = 0.6
    first_person: float = 0.4
    when: float = 0.6
    to_keep: float = 0.3

    # What is recalled unasked.
    below_best: float = 6.5
    """How far a score may be below the best."""
    on_subject: float = 0.7
    unasked: float = 0.5
    """The share of a question, and of any other prompt, that one message must hold."""

    # A search hit's score, which runs from 0 to 1.
    hit_text: float = 0.75
    hit_recent: float = 0.15
    hit_session: float = 0.1
    hit_user: float = 0.05


HALF_LIFE = 30 * 86_400
"""Seconds in which the weight of being recent halves."""
WEIGHTS = Weights()
