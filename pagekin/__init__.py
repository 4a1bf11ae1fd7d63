"""Crawl a site, see what kinds of pages it is made of, and search it.

Every command of the `pagekin` program is a function here. See docs/python-api.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagekin._hidden_packages import refuse_hidden_packages

refuse_hidden_packages()

# A name's module is imported on first use, so that `pagekin --help` does not wait for numpy.
_MODULES = {
    "PagekinError": "analysis.errors",
    "UsageError": "analysis.errors",
}

__all__ = [
    "PagekinError",
    "UsageError",
]

if TYPE_CHECKING:
    from analysis.errors import PagekinError, UsageError
else:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return list(__all__)
