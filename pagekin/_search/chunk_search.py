"""The chunks of `export chunks` that answer a query. Only the best pages are parsed and cut."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from analysis.content.chunks import Chunk, Sizes, chunks_of
from analysis.content.markdown import Style
from analysis.content.page_text import Text
from pagekin._exchange.exported_pages import document_of
from pagekin._search.presenting import page_language, pieces_of
from pagekin._search.results import SearchChunk, link_to
from pagekin._search.snapshot import Snapshot
from ranking.chunk_ranking import Candidate, chunk_scores
from ranking.index.arrays import Array
from ranking.request import Ranking

_FEWEST_PAGES = 10


def pages_needed(limit: int) -> int:
    return max(limit, _FEWEST_PAGES)


def best_chunks(pages: Snapshot, ranking: Ranking, limit: int) -> list[SearchChunk]:
    rows = ranking.rows[: pages_needed(limit)]
    found: list[tuple[str, int, Chunk]] = []
    candidates: list[Candidate] = []
    for place, (page, text) in enumerate(
        zip(pages.workspace.pages(rows), pages.texts.iterate(rows), strict=True)
    ):
        chunks = chunks_of(document_of(pages.workspace, page, text, Style()), Sizes())
        cosines = (
            _closeness(chunks, text, ranking.closeness(page.row))
            if ranking.closeness
            else [0.0] * len(chunks)
        )
        found += [(page.url, position, chunk) for position, chunk in enumerate(chunks)]
        candidates += [
            Candidate(place, text.title, chunk.headings[-1:], chunk.text, page_language(text), cosine)
            for chunk, cosine in zip(chunks, cosines, strict=True)
        ]
    scores = chunk_scores(candidates, ranking) if candidates else np.empty(0)
    best = [at for at in np.argsort(-scores, kind="stable")[:limit].tolist() if scores[at] > 0]
    return [
        SearchChunk(
            rank=rank,
            score=float(scores[at]),
            id=chunk.id,
            url=link_to(url, chunk.anchor),
            page=url,
            title=candidates[at].title,
            headings=chunk.headings,
            position=position,
            markdown=chunk.markdown,
            text=chunk.text,
        )
        for rank, at in enumerate(best, 1)
        for url, position, chunk in [found[at]]
    ]


def _closeness(chunks: Sequence[Chunk], text: Text, cosines: Array) -> list[float]:
    """Each chunk takes the cosine of the embedded piece that lies as far into the same section."""
    by_section = defaultdict(list)
    for (number, _), cosine in zip(pieces_of(text), cosines.tolist(), strict=False):
        by_section[text.sections[number].headings].append(cosine)
    sizes, seen = Counter(chunk.headings for chunk in chunks), Counter[tuple[str, ...]]()
    closeness = []
    for chunk in chunks:
        pieces = by_section.get(chunk.headings, [0.0])
        closeness.append(pieces[int((seen[chunk.headings] + 0.5) / sizes[chunk.headings] * len(pieces))])
        seen[chunk.headings] += 1
    return closeness
