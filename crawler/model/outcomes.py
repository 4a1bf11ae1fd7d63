"""Every way that a URL's visit can end. The same words stand in the frontier, `status` and exports."""

from enum import StrEnum


class Outcome(StrEnum):
    meaning: str

    def __new__(cls, word: str, meaning: str = "") -> "Outcome":
        member = str.__new__(cls, word)
        member._value_ = word
        member.meaning = meaning
        return member

    QUEUED = "queued", "not visited yet"
    STORED = "stored", "an HTML page or a PDF, stored"
    ELSEWHERE = "elsewhere", "stored by another worker, in its own workspace"
    REDIRECT = "redirect", "leads to another URL"
    SITEMAP = "sitemap", "a sitemap or feed, read for its URLs"
    NOT_HTML = "not_html", "another kind of file, not downloaded"
    RESPELLED = "respelled", "not asked for: the same URL is known in another spelling"

    HTTP_ERROR = "http_error", "the server answered with an error"
    TIMEOUT = "timeout", "no whole answer within --timeout"
    CONNECTION_ERROR = "connection_error", "the connection failed or broke"
    DNS_ERROR = "dns_error", "the host's name was not found"
    TLS_ERROR = "tls_error", "the certificate or the TLS handshake failed"
    BAD_RESPONSE = "bad_response", "the answer could not be read"
    REDIRECT_LOOP = "redirect_loop", "redirects in a circle"
    RENDER_FAILED = "render_failed", "the page hung or crashed the browser"
    INTERNAL_ERROR = "internal_error", "a bug in pagekin, and no fault of the site's"

    HOST_DOWN = "host_down", "not asked for: the host had stopped answering"
    ROBOTS_UNREACHABLE = "robots_unreachable", "not asked for: robots.txt gave a server error"
    ASKED_TO_WAIT = "asked_to_wait", "not asked for: the host wants a pause beyond --max-wait"

    ROBOTS_FORBIDDEN = "robots_forbidden", "robots.txt forbids it"
    PRIVATE_ADDRESS = "private_address", "a private address; see --allow-private"
    EXCLUDED = "excluded", "left out by --include, --exclude or --scope"
    BEYOND_MAX_DEPTH = "beyond_max_depth", "more links from a seed than --max-depth"
    LOGS_OUT = "logs_out", "a link that would end the session; see --follow-logout"
    NEEDS_LOGIN = "needs_login", "the site gave its login page instead"
    TRAP = "trap", "part of an endless run of URLs; see --follow-traps"
    URL_TOO_LONG = "url_too_long", "longer than --max-url-length"
    TOO_MANY_REDIRECTS = "too_many_redirects", "more hops than --max-redirects"
    TOO_LARGE = "too_large", "larger than --max-body-bytes"
    TOO_DEEPLY_NESTED = "too_deeply_nested", "nested beyond --max-nesting"
    TOO_MANY_ELEMENTS = "too_many_elements", "more elements than --max-elements"
    TOO_MANY_LINKS = "too_many_links", "more links than --max-links"
    TOO_SLOW_TO_PARSE = "too_slow_to_parse", "markup or a PDF that would hold the parser for many seconds"
    BROKEN_DOCUMENT = "broken_document", "a PDF that is damaged, or needs too much memory to read"
    ENCRYPTED_DOCUMENT = "encrypted_document", "a PDF that needs a password"


#: Never requested, for a reason that may have passed: every run queues these again.
POSTPONED = frozenset({Outcome.HOST_DOWN, Outcome.ROBOTS_UNREACHABLE, Outcome.ASKED_TO_WAIT})

#: What counts as an error, and what `--retry-failed` queues again.
FAILED = POSTPONED | {
    Outcome.HTTP_ERROR,
    Outcome.TIMEOUT,
    Outcome.CONNECTION_ERROR,
    Outcome.DNS_ERROR,
    Outcome.TLS_ERROR,
    Outcome.BAD_RESPONSE,
    Outcome.REDIRECT_LOOP,
    Outcome.RENDER_FAILED,
    Outcome.INTERNAL_ERROR,
}

#: Failures that may be over a moment later: these outcomes, and `http_error` with one of these statuses.
PASSING = POSTPONED | {Outcome.TIMEOUT, Outcome.CONNECTION_ERROR, Outcome.DNS_ERROR}
PASSING_STATUSES = 408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524

#: Left out by a rule or a limit. A run with other rules or limits queues these again.
REFUSED = (
    frozenset(Outcome)
    - FAILED
    - {Outcome.QUEUED, Outcome.STORED, Outcome.ELSEWHERE, Outcome.REDIRECT, Outcome.SITEMAP, Outcome.NOT_HTML}
)

#: Left out by us or by the user's options before any request, which says nothing about the site.
PASSED_OVER = frozenset(
    {
        Outcome.EXCLUDED,
        Outcome.BEYOND_MAX_DEPTH,
        Outcome.TRAP,
        Outcome.LOGS_OUT,
        Outcome.URL_TOO_LONG,
        Outcome.PRIVATE_ADDRESS,
        Outcome.RESPELLED,
    }
)

REDIRECT_STATUSES = 301, 302, 303, 307, 308
#: The detail of a redirect that may be a gate: one that other pages send visitors through for a cookie.
#: It is a code in the stored format, which queries look for.
SETS_COOKIE = "sets a cookie"


class Refusal(Exception):
    """Ends one URL's visit with a named outcome."""

    def __init__(self, outcome: Outcome, detail: str | None = None) -> None:
        super().__init__(detail or outcome.meaning)
        self.outcome = outcome
        self.detail = detail
