"""Whether a run is a crawl of its own or a worker of a shared one."""

from collections.abc import Iterable
from pathlib import Path

from analysis.errors import UsageError
from crawler.frontier.shared.shadow import membership_of
from crawler.run import Plan
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options
from pagekin._crawling.settings import CrawlSettings, make_plan


async def plan_run(urls: str | Iterable[str], workspace: Path, settings: CrawlSettings) -> Plan:
    settings = settings.copy()
    alone = settings.pop("alone", None)  # it wins, since --frontier may stand in pagekin.toml
    if settings.get("frontier") is not None and not alone:
        from pagekin._crawling.joining import Joining

        return await Joining(urls, workspace, settings).plan()
    settings.pop("frontier", None)
    for flag, value in (
        ("--crawl-name", settings.pop("crawl_name", None)),
        ("--lease", settings.pop("lease", None)),
    ):
        if value is not None and not alone:
            raise UsageError(f"{flag} is for a shared crawl: add --frontier, or leave it out.")
    member = membership_of(Folder(workspace))
    if member and not alone:
        raise UsageError(
            f"{workspace} is a worker of the shared crawl {member.crawl!r}: give --frontier again, "
            "or --alone if no other worker is running."
        )
    return make_plan(urls, workspace, settings, load_options(Folder(workspace)).seeds if member else ())
