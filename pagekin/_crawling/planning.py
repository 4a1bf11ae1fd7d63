"""Whether a run is a crawl of its own or a worker of a shared one."""

from collections.abc import Iterable
from pathlib import Path

from analysis.errors import UsageError
from crawler.frontier.shared.shadow import membership_of
from crawler.run import Plan
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options
from pagekin._crawling.keywords import CrawlSettings
from pagekin._crawling.settings import make_plan, read_settings


async def plan_run(urls: str | Iterable[str], workspace: Path, settings: CrawlSettings) -> Plan:
    given, run = read_settings(settings)
    if run.frontier is not None and not run.alone:  # --alone wins, since --frontier may stand in pagekin.toml
        from pagekin._crawling.joining import Joining

        return await Joining(urls, workspace, given, run).plan()
    for flag, value in ("--crawl-name", run.crawl_name), ("--lease", run.lease):
        if value is not None and not run.alone:
            raise UsageError(f"{flag} is for a shared crawl: add --frontier, or leave it out.")
    member = membership_of(Folder(workspace))
    if member and not run.alone:
        raise UsageError(
            f"{workspace} is a worker of the shared crawl {member.crawl!r}: give --frontier again, "
            "or --alone if no other worker is running."
        )
    return make_plan(urls, workspace, given, run, load_options(Folder(workspace)).seeds if member else ())
