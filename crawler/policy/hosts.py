"""What is known of one host while it is being crawled."""

import time
from collections import deque
from dataclasses import dataclass, field

from crawler.model.outcomes import Outcome
from crawler.model.targets import Target
from crawler.policy.health import Health
from crawler.policy.robots import Robots


@dataclass(slots=True, eq=False)
class Host:
    name: str
    delay: float
    ready_at: float  # on the monotonic clock
    limit: float = 1  # requests at a time: one until robots.txt is known, and fewer after a 429
    busy: int = 0
    listed: bool = False  # as ready or as resting
    keeps_turn: bool = False  # its last turn went on robots.txt, not on its URL
    rests: int = 0  # asked for in a row, with no page served between them
    rested_at: float = 0.0
    queue: deque[Target] = field(default_factory=deque)
    robots: dict[str, Robots] = field(default_factory=dict)  # by origin
    health: Health = field(default_factory=Health)

    def rest(self, seconds: float) -> None:
        if seconds:
            self.ready_at = max(self.ready_at, time.monotonic() + seconds)

    def give_another_chance(self) -> None:
        """If it was given up as dead. It earns long patience anew, by serving a page."""
        for origin, robots in list(self.robots.items()):
            if robots.given_up and robots.given_up.outcome in (Outcome.HOST_DOWN, Outcome.ROBOTS_UNREACHABLE):
                del self.robots[origin]
                self.health = Health(self.health.good_page, is_announced=True)
