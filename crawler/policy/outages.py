"""Telling a host's outage from a few broken URLs, and sitting it out.

When several URLs in a row fail, witnesses are asked: robots.txt, and a page that the host has served. If they
answer, the fault lies with those URLs. If not, the host rests and is asked again, until patience runs out.
"""

import logging
import time

from analysis.page.urls import origin_of
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response
from crawler.policy.health import Health
from crawler.policy.hosts import Host
from crawler.policy.robots import Robots

log = logging.getLogger("pagekin")

# In first rests, which are half a second. An outage is sat out for 7 s if the host has served nothing in this run.
# Else it is for 40 s, or for as long as the host had been serving, within --max-wait.
_SHORT_PATIENCE = 14
_LONG_PATIENCE = 80
_MOST_DOUBLINGS = 5
_RESTS_AFTER_FALSE_ALARMS = 4


class Outages:
    def __init__(self, options: CrawlOptions, first_rest: float) -> None:
        self._options = options
        self._first_rest = first_rest
        self._seeds = {origin_of(seed): seed for seed in reversed(options.seeds)}

    def call_witnesses(self, host: Host, robots: Robots, failure: Response) -> None:
        """Each is asked as a retry is: on a new connection."""
        health = host.health
        if health.witnesses:
            return
        page = health.good_page or self._seeds.get(robots.origin)
        if page and not health.good_page and robots.forbids(page):
            page = None
        if failure.status is None or not page:
            health.witnesses.append(Target(0, f"{robots.origin}/robots.txt", kind=Kind.ROBOTS, attempts=1))
        if page:
            health.witnesses.append(Target(0, page, attempts=1))
        health.usual_limit, host.limit = host.limit, 1

    def witness_answered(self, host: Host) -> None:
        health = host.health
        if len(health.witnesses) > 1:
            health.witnesses.pop(0)
            return
        if health.down_since is None:
            # A cache may hold the witness while the gateway fails for all else. A script's 500 is its own.
            is_gateway = any(queued.last_status not in (None, 403, 500) for queued in host.queue)
            if is_gateway and health.false_alarms < _RESTS_AFTER_FALSE_ALARMS:
                host.rest(self._first_rest * 2**health.false_alarms)
            health.false_alarms += 1
        self.end_alarm(host)

    def witness_failed(self, host: Host, robots: Robots, witness: Target, answer: Response) -> None:
        health = host.health
        health.down_since = health.down_since or time.monotonic() - answer.seconds
        if (left := health.down_since + self._patience(health) - time.monotonic()) <= 0:
            robots.given_up = robots.given_up or Refusal(Outcome.HOST_DOWN, answer.detail)
            health.clear()
            return
        if health.failed_probes and not health.is_announced:
            health.is_announced = True
            log.warning(
                f"{host.name} is failing ({answer.detail}): waiting up to {left:.0f} s for it to recover."
            )
        host.rest(min(left, self._first_rest * 2 ** min(health.failed_probes, _MOST_DOUBLINGS)))
        health.failed_probes += 1
        if witness.kind == Kind.PAGE:  # it may itself have broken, so another URL has the next word
            health.witnesses.clear()
            host.queue.rotate(len(host.queue) // 3)

    def end_alarm(self, host: Host) -> None:
        """After a true outage, the requests at a time grow back slowly."""
        if host.health.witnesses and host.health.down_since is None:
            host.limit = host.health.usual_limit
        host.health.clear()

    def _patience(self, health: Health) -> float:
        seconds = _SHORT_PATIENCE * self._first_rest
        if health.serving_since and health.down_since:
            seconds = max(_LONG_PATIENCE * self._first_rest, health.down_since - health.serving_since)
        return min(seconds, self._options.max_wait) if self._options.retries else 0
