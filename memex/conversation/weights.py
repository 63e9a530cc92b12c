"""Every weight by which the engine ranks messages. Scores are log-odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    own: float = 1.6
    answer: float = 1.1
    near: float = 2.6
    topic: float = 2.0
    exact: float = 3.0
    meaning: float = 2.5
    speaker: float = 2.3
    role: float = 1.0
    date: float = 2.0
    recent: float = 0.4
    session: float = 0.1
    quiet: float = -3.0
    before: tuple[float, ...] = (1.0, 1.0, 0.7)
    after: tuple[float, ...] = (1.0, 0.6, 0.5)
    fading: float = 0.92
    dilution: float = 0.2
    unsaid: float = 0.3
    steps: tuple[tuple[int, float], ...] = (
        (0, 1.5),
        (1, 1.0),
        (2, 0.7),
        (-1, 0.6),
        (-2, 0.5),
        (3, 0.3),
        (4, 0.25),
        (-3, 0.25),
    )
    new_subjects: float = 0.7
    tool_subjects: float = 0.3
    particulars: float = 0.6
    first_person: float = 0.4
    when: float = 0.6
    to_keep: float = 0.3
    asks: float = -0.5


WEIGHTS = Weights()
