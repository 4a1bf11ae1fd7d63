"""What an answer means for its host: robots.txt, Retry-After, backing off, sitting out an outage, and giving up."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from crawler.model.options import CrawlOptions
from crawler.model.outcomes import PASSING_STATUSES, Outcome, Refusal
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response
from crawler.policy import robots as robots_txt
from crawler.policy.hosts import Host
from crawler.policy.outages import Outages
from crawler.policy.robots import Robots
from crawler.policy.robots_rules import Rules

if TYPE_CHECKING:
    from crawler.policy.last_tries import LastTries

log = logging.getLogger("pagekin")

FIRST_BACKOFF = 0.5  # seconds, doubled at each attempt
_NO_ANSWER = (Outcome.TIMEOUT, Outcome.CONNECTION_ERROR, Outcome.DNS_ERROR, Outcome.TLS_ERROR)
_MAX_RESTS = 7
_EXTRA_ATTEMPTS = 2  # for a host that has worked, or that at least answers


class Retry(NamedTuple):
    target: Target
    after: float  # seconds


def backoff(attempts: int) -> float:
    return FIRST_BACKOFF * 2.0 ** min(attempts - 1, 7)


def _is_failure(answer: Response) -> bool:
    return answer.outcome in _NO_ANSWER or answer.status in PASSING_STATUSES


def _may_be_ban(host: Host, answer: Response) -> bool:
    """A firewall that has had enough of us answers 403, as a closed page does. Only witnesses can tell."""
    return answer.status == 403 and host.health.good_page is not None


class Politeness:
    def __init__(
        self, options: CrawlOptions, on_rest: Callable[[str, float], None], last_tries: "LastTries"
    ) -> None:
        """The URLs in `last_tries` have had their retries."""
        self._options = options
        self._on_rest = on_rest
        self._last_tries = last_tries
        self._outages = Outages(options, FIRST_BACKOFF)

    def after_robots(self, host: Host, robots: Robots, answer: Response) -> Refusal | None:
        """Learn the rules, or arrange the next try. Returns the failure if it is the last."""
        status, url = answer.status or 0, robots.next_url
        is_unreadable = status < 300 and answer.outcome is Outcome.BAD_RESPONSE
        if answer.redirect and len(robots.redirects) < robots_txt.MAX_REDIRECTS:
            robots.redirects.append(answer.redirect)
        elif answer.outcome in _NO_ANSWER or status >= 500 or status in (0, 429) or is_unreadable:
            return self._robots_failed(host, robots, answer)
        else:  # a 4xx, like too many redirects, means that there are no rules
            self._adopt(host, robots, Rules(answer.body, url, self._options.agent_token))
        return None

    def after_page(self, host: Host, robots: Robots, target: Target, answer: Response) -> Retry | None:
        """None if the answer stands."""
        if host.delay > self._options.delay:  # so that Crawl-delay holds across a restart
            self._on_rest(host.name, time.time() + host.delay)
        if not (is_failure := _is_failure(answer) or _may_be_ban(host, answer)):
            self._note_answer(host, robots, target, answer)
            if not answer.broke_off:
                return None
        is_first_try, target = not target.attempts, target.after_attempt(answer.status)
        retries = 0 if target.url in self._last_tries or answer.status == 403 else self._options.retries
        if answer.status == 429 or answer.retry_after is not None:
            self._rest_as_asked(host, robots, answer)
            # While the host serves other pages in between, it is limiting our rate and not refusing this URL.
            refusals = min(target.attempts, host.rests)
            may_go_on = robots.given_up or (retries and refusals <= retries + _EXTRA_ATTEMPTS) or not refusals
            return Retry(target, 0) if may_go_on else None
        # Each try costs much, and a dripping answer will drip again.
        if is_slow := answer.outcome is Outcome.TIMEOUT:
            retries, is_failure = (0, False) if answer.status else (min(retries, 1), True)
        is_last_try = target.attempts > retries
        # Some servers answer 500 for any address that they do not know.
        if is_failure and target.kind != Kind.GUESSED_SITEMAP and not robots.given_up:
            is_last_retry = is_last_try and retries > 0
            if host.health.is_alarming(
                target, is_first_try=is_first_try, is_last_try=is_last_retry, is_slow=is_slow
            ):
                self._outages.call_witnesses(host, robots, answer)
        if host.health.witnesses and is_failure and self._options.retries:
            return Retry(target, 0)
        return None if is_last_try else Retry(target, backoff(target.attempts))

    def after_witness(self, host: Host, robots: Robots, witness: Target, answer: Response) -> None:
        if answer.retry_after is not None:
            self._rest_as_asked(host, robots, answer)
        if is_ban := _may_be_ban(host, answer) and witness.kind == Kind.PAGE:
            self._last_tries.add([*host.health.failed_before, *host.health.failing])
        if is_ban or _is_failure(answer):
            self._outages.witness_failed(host, robots, witness, answer)
        else:
            self._outages.witness_answered(host)

    def _note_answer(self, host: Host, robots: Robots, target: Target, answer: Response) -> None:
        health = host.health
        host.rests = health.false_alarms = 0
        if answer.outcome is Outcome.STORED:
            health.note_page(target.url)
        if health.failing or health.witnesses or health.down_since:
            self._outages.end_alarm(host)
        if host.limit < self._options.per_host and not robots.is_due() and host.delay == self._options.delay:
            host.limit += 1 / host.limit

    def _extra_attempts(self) -> int:
        return _EXTRA_ATTEMPTS if self._options.retries else 0

    def _adopt(self, host: Host, robots: Robots, rules: Rules) -> None:
        robots.learn(rules)
        asked = 0.0 if self._options.ignore_robots else rules.crawl_delay
        if asked > max(self._options.max_wait, self._options.delay):
            self._postpone(host, robots, f"robots.txt asks for {asked:g} s between requests")
        else:
            host.delay = max(self._options.delay, asked)
            host.limit = 1 if asked else self._options.per_host

    def _robots_failed(self, host: Host, robots: Robots, answer: Response) -> Refusal | None:
        robots.attempts += 3 if answer.outcome is Outcome.TIMEOUT else 1
        robots.redirects.clear()
        attempts = (
            self._options.retries + 1 + (self._extra_attempts() if robots.rules or answer.status else 0)
        )
        if answer.retry_after is not None:
            self._rest_as_asked(host, robots, answer)
        if answer.outcome is Outcome.PRIVATE_ADDRESS:
            robots.given_up = Refusal(answer.outcome, answer.detail)
        elif robots.attempts < attempts and answer.outcome is not Outcome.TLS_ERROR:
            host.rest(backoff(robots.attempts))
        elif answer.status is None and (robots.rules or not self._options.ignore_robots):
            robots.given_up = Refusal(Outcome.HOST_DOWN, answer.detail)
            return None if robots.rules else Refusal(answer.outcome, answer.detail)
        elif robots.rules or self._options.ignore_robots:  # the RFC lets the last copy stand
            self._adopt(host, robots, robots.rules or Rules(b"", robots.next_url, ""))
        else:
            robots.given_up = robots.given_up or Refusal(
                Outcome.ROBOTS_UNREACHABLE, f"robots.txt: {answer.detail}"
            )
        return None

    def _rest_as_asked(self, host: Host, robots: Robots, answer: Response) -> None:
        # Answers to requests that were already under way repeat one refusal; they are not new ones.
        if answer.fetched_at >= host.rested_at:
            host.rests, host.limit, host.rested_at = host.rests + 1, max(1, host.limit / 2), time.time()
        seconds = backoff(host.rests + 1) if answer.retry_after is None else answer.retry_after
        if host.rests > 2:  # it does not know how long it will be
            seconds = max(seconds, min(backoff(host.rests - 1), self._options.max_wait))
        self._on_rest(host.name, time.time() + max(seconds, host.delay))
        if seconds > self._options.max_wait:
            self._postpone(host, robots, f"the host asks for a pause of {seconds:,.0f} s")
        elif host.rests > _MAX_RESTS:
            self._postpone(host, robots, "the host keeps asking for pauses")
        else:
            host.rest(seconds)

    def _postpone(self, host: Host, robots: Robots, reason: str) -> None:
        if robots.given_up is None:
            robots.given_up = Refusal(Outcome.ASKED_TO_WAIT, reason)
            log.warning(f"{host.name} is left for a later run: {reason}. Raise --max-wait to wait for it.")


def resume_rest(host: Host, until: float, max_wait: float) -> None:
    """Keep a pause that the host asked of an earlier run."""
    seconds = until - time.time()
    if seconds <= max_wait:
        host.rest(seconds)
        return
    for origin in f"http://{host.name}", f"https://{host.name}":
        host.robots[origin] = Robots(origin)
        host.robots[origin].given_up = Refusal(
            Outcome.ASKED_TO_WAIT, f"{seconds:,.0f} s of its pause are left"
        )
