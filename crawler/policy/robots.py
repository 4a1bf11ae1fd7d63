"""Asking for an origin's robots.txt, and how long its answer stands."""

import time
from dataclasses import dataclass, field

from crawler.model.outcomes import Refusal
from crawler.policy.robots_rules import Rules

MAX_REDIRECTS = 5
LIFETIME = 24 * 3600.0


@dataclass(slots=True)
class Robots:
    """What we know of one origin's robots.txt."""

    origin: str
    rules: Rules | None = None
    expires: float = 0.0
    given_up: Refusal | None = None
    attempts: int = 0
    redirects: list[str] = field(default_factory=list)

    @property
    def next_url(self) -> str:
        return self.redirects[-1] if self.redirects else f"{self.origin}/robots.txt"

    def is_due(self) -> bool:
        return self.given_up is None and time.time() >= self.expires

    def forbids(self, url: str) -> bool:
        return self.rules is not None and not self.rules.allows(url)

    def learn(self, rules: Rules) -> None:
        self.rules, self.expires = rules, time.time() + LIFETIME
        self.attempts = 0
        self.redirects.clear()
