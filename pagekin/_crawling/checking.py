"""What --check adds to a crawl."""

import asyncio
from pathlib import Path

from analysis.progress import Progress
from crawler.checking.asking import check_into
from crawler.model.checks import Wanted
from crawler.run import Plan
from crawler.storage.workspace import Workspace
from pagekin._findings.wanted import wanted_urls


async def run_checks(folder: Path, plan: Plan, progress: Progress) -> int:
    """Returns how many URLs were asked about."""

    def wanted() -> list[Wanted]:
        with Workspace.open(folder) as workspace:
            return wanted_urls(workspace, plan.options)

    progress("Finding assets and links", 0, None)
    return await check_into(folder, plan, await asyncio.to_thread(wanted), progress)
