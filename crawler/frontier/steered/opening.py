"""How a plan asks for a steered crawl. Light to import: a plain crawl must not wait for scipy."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from crawler.frontier.protocol import Crawl, Frontier

if TYPE_CHECKING:
    from crawler.frontier.steered.guide import Guide


class Steering:
    """A plan's `open_frontier`: a focused crawl if there are examples, and else a sample."""

    #: What the crawl has learned, once it has begun.
    guide: "Guide"

    def __init__(self, examples: Sequence[str] = ()) -> None:
        self.examples = examples

    @asynccontextmanager
    async def __call__(self, running: Crawl) -> AsyncIterator[Frontier]:
        from crawler.frontier.steered.focus import Focus
        from crawler.frontier.steered.frontier import SteeredFrontier
        from crawler.frontier.steered.sampler import Sampler

        examples = await running.store.queue.spelled(self.examples)
        self.guide = Focus(examples) if examples else Sampler()
        frontier = SteeredFrontier(running, self.guide)
        await frontier.start(examples)
        yield frontier
