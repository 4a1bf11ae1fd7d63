"""Reading an answer's body: only as much as is wanted, and keeping what arrived before a break."""

from contextlib import closing

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from analysis.page import pdf
from analysis.page.headers import Headers, content_type_of
from crawler.fetch import content_coding
from crawler.fetch.exchange import Answer
from crawler.fetch.spool import Spool
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response
from crawler.policy import robots_rules, sniffing

#: All that a server or the network can make aiohttp raise.
WIRE_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError)

_BROKE_OFF = "the answer broke off"
_CODED_PREFIX_BYTES = 256 * 1024  # a compressed stream may need a whole block before it yields a byte
_SITEMAP_ALLOWANCE = 4  # times the limit on a page, since the protocol allows 50 MB


async def read_robots(answer: Answer) -> Response:
    raw, whole = await _read_at_least(answer, robots_rules.MAX_BYTES + 1)
    body, ended = content_coding.decode(raw, _coding(answer), robots_rules.MAX_BYTES)
    return (
        Response(Outcome.STORED, body=body)
        if (whole if ended is None else ended) or len(body) > robots_rules.MAX_BYTES
        else Response(Outcome.CONNECTION_ERROR, _BROKE_OFF)
    )


async def read_start(answer: Answer, most: int) -> bytes:
    """Of a file of any kind, decoded."""
    return content_coding.decode((await _read_at_least(answer, most))[0], _coding(answer), most)[0]


async def read_body(answer: Answer, headers: Headers, target: Target, options: CrawlOptions) -> Response:
    """Of a page or a sitemap, or with --documents of a PDF. Raises Refusal for anything else."""
    media, coding = sniffing.media_type(content_type_of(headers)), _coding(answer)
    may_be_pdf = options.documents and sniffing.may_be_pdf(media, target)
    if answer.status in (204, 205) or not (may_be_pdf or sniffing.is_worth_a_look(media, target)):
        raise Refusal(Outcome.NOT_HTML, media or "no content")
    raw, whole = await _read_at_least(answer, _CODED_PREFIX_BYTES if coding else sniffing.PREFIX_BYTES)
    is_pdf = may_be_pdf and pdf.is_pdf(content_coding.decode(raw, coding, sniffing.PREFIX_BYTES)[0], media)
    outcome = Outcome.STORED if is_pdf else _first_look(raw, coding, media, target)
    if outcome is Outcome.NOT_HTML:
        raise Refusal(Outcome.NOT_HTML, media or None)
    cap = options.max_body_bytes * (1 if outcome is Outcome.STORED else _SITEMAP_ALLOWANCE)
    if whole and not answer.content.at_eof():
        raw, whole = await _read_rest(answer, raw, cap)
    body, ended = content_coding.decode(raw, coding, cap)
    outcome = outcome or sniffing.outcome_of(media, body, target)
    if outcome is Outcome.NOT_HTML:
        raise Refusal(Outcome.NOT_HTML, media or None)
    cap = options.max_body_bytes if outcome is Outcome.STORED else cap
    if max(len(body), len(raw)) > cap:
        raise Refusal(Outcome.TOO_LARGE, f"more than {cap:,} bytes")
    # A stump is better than nothing, but not better than a stored copy.
    is_stump = not (whole if ended is None else ended)
    if is_stump and (not body or is_pdf or target.digest is not None):
        raise Refusal(Outcome.CONNECTION_ERROR, _BROKE_OFF)
    if whole and ended is not False:
        return Response(outcome, None, body)
    detail = "shorter than its Content-Length" if ended else _BROKE_OFF
    return Response(outcome, detail, body, truncated=True, broke_off=not ended)


def _first_look(raw: bytes, coding: str, media: str, target: Target) -> Outcome | None:
    """None if it takes the whole body to tell."""
    try:
        prefix, ended = content_coding.decode(raw, coding, 4 * sniffing.PREFIX_BYTES)
    except content_coding.Undecodable:
        if "html" in media or "xml" in media or target.kind == Kind.SITEMAP:
            raise
        return Outcome.NOT_HTML
    if sniffing.is_undecided(prefix) or (ended is False and len(prefix) < sniffing.PREFIX_BYTES):
        return None
    return sniffing.outcome_of(media, prefix, target)


def _coding(answer: Answer) -> str:
    return ",".join(answer.headers.getall("Content-Encoding", ()))


async def _read_at_least(answer: Answer, size: int) -> tuple[bytes, bool]:
    """Also whether the transfer is unbroken so far. What arrived before a break is kept."""
    chunks: list[bytes] = []
    try:
        while size > 0 and (chunk := await answer.content.readany()):
            chunks.append(chunk)
            size -= len(chunk)
    except WIRE_ERRORS as error:
        if isinstance(error, TimeoutError):
            raise
        answer.content.set_exception(None)  # type: ignore[arg-type]  # it hides the buffered bytes
        return b"".join([*chunks, answer.content.read_nowait()]), False
    return b"".join(chunks), True


async def _read_rest(answer: Answer, start: bytes, cap: int) -> tuple[bytes, bool]:
    if (answer.content_length or 0) > cap:
        raise Refusal(Outcome.TOO_LARGE, f"more than {cap:,} bytes")
    with closing(Spool()) as spool:
        piece, whole = start, True
        while piece:
            spool.write(piece)
            if spool.size > cap:
                raise Refusal(Outcome.TOO_LARGE, f"more than {cap:,} bytes")
            piece, whole = await _read_at_least(answer, 1) if whole else (b"", False)
        return spool.read(), whole
