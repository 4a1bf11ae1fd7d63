"""The options that a workspace remembers."""

from dataclasses import asdict

from analysis.errors import PagekinError
from crawler.model.options import CrawlOptions
from crawler.storage.folder import Folder, read_json, write_json


def load_options(folder: Folder) -> CrawlOptions:
    saved = read_json(folder.options)
    try:
        if saved or not folder.options.exists():
            return CrawlOptions(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()})  # type: ignore[arg-type]
    except TypeError:
        pass
    raise PagekinError(f"{folder.options} is damaged: delete it, and give the URLs and options again.")


def save_options(folder: Folder, options: CrawlOptions) -> None:
    """Only what differs from the defaults, so that a later release can improve those."""
    defaults = asdict(CrawlOptions())
    chosen = {name: value for name, value in asdict(options).items() if value != defaults[name]}
    write_json(folder.options, {"seeds": options.seeds, **chosen})
