"""Which visits cost the site a request."""

from crawler.model.outcomes import POSTPONED, Outcome

#: The outcomes that cost no request.
NOT_REQUESTED = POSTPONED | {
    Outcome.QUEUED,
    Outcome.ELSEWHERE,
    Outcome.RESPELLED,
    Outcome.ROBOTS_FORBIDDEN,
    Outcome.PRIVATE_ADDRESS,
    Outcome.EXCLUDED,
    Outcome.BEYOND_MAX_DEPTH,
    Outcome.LOGS_OUT,
    Outcome.TRAP,
    Outcome.URL_TOO_LONG,
    Outcome.TOO_MANY_REDIRECTS,
}
