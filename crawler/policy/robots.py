"""robots.txt as RFC 9309 has it. Protego matches the rules; the fetching rules and a few corrections are ours."""

import re
import time
from dataclasses import dataclass, field

from protego import Protego

from analysis.page import urls
from crawler.model.outcomes import Refusal
from crawler.policy.sniffing import text_of

MAX_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_REDIRECTS = 5
LIFETIME = 24 * 3600.0

# The RFC matches on the product token alone, so `mybot/1.0` names `mybot`.
_AGENT_WITH_VERSION = re.compile(r"^(\s*user-agent\s*:\s*[a-z_-][\w-]*).*", re.IGNORECASE | re.MULTILINE)
# Protego, like Google but unlike the RFC, reads this as allowing the folder too. A final `*` stops it.
_ALLOWED_INDEX = re.compile(r"^(\s*allow\s*:\s*\S*/index\.html)(?=\s|#|$)", re.IGNORECASE | re.MULTILINE)


class Rules:
    def __init__(self, content: bytes, url: str, agent: str) -> None:
        if len(content) > MAX_BYTES:  # half a rule could forbid or allow far more than the whole
            content = content[: max(content.rfind(end, 0, MAX_BYTES) for end in b"\r\n") + 1]
        text = "\n".join(filter(None, map(str.strip, re.split(r"[\r\n]", text_of(content).lstrip("\ufffd")))))
        parsed = Protego.parse(_ALLOWED_INDEX.sub(r"\1*", _AGENT_WITH_VERSION.sub(r"\1", text)))
        self._parsed = parsed if text else None
        self._agent = agent
        self.crawl_delay = parsed.crawl_delay(agent) or 0.0
        self.sitemaps = list(filter(None, (urls.resolve(line, url) for line in parsed.sitemaps)))

    def allows(self, url: str) -> bool:
        return self._parsed is None or self._parsed.can_fetch(url, self._agent)


@dataclass(slots=True)
class Robots:
    """What we know of one origin's robots.txt. Asking for it again is also how we tell whether a host is dead."""

    origin: str
    rules: Rules | None = None
    expires: float = 0.0
    given_up: Refusal | None = None
    strikes: int = 0  # failures of the origin's pages since one last answered
    attempts: int = 0
    redirects: list[str] = field(default_factory=list)

    @property
    def next_url(self) -> str:
        return self.redirects[-1] if self.redirects else f"{self.origin}/robots.txt"

    def is_due(self) -> bool:
        return self.given_up is None and time.time() >= self.expires

    def learn(self, rules: Rules) -> None:
        self.rules, self.expires = rules, time.time() + LIFETIME
        self.strikes = self.attempts = 0
        self.redirects.clear()
