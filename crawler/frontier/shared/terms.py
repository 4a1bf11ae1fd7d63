"""The options that all the workers of a crawl must share, and how a new worker comes to agree with them."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any

from analysis.errors import UsageError
from crawler.model.options import REMEMBERED, CrawlOptions

DEFAULT_NAME = "default"
DEFAULT_LEASE = 30.0
_EACH_WORKERS_OWN = [name for name, option in REMEMBERED.items() if option.own]
SHARED_OPTIONS = tuple(field.name for field in fields(CrawlOptions) if field.name not in _EACH_WORKERS_OWN)


@dataclass(frozen=True)
class Terms:
    options: CrawlOptions
    lease: float = DEFAULT_LEASE

    def __post_init__(self) -> None:
        if not (isinstance(self.lease, int | float) and 1 <= self.lease <= 3600):
            raise UsageError(f"--lease {self.lease} cannot work: give a number of seconds from 1 to 3600.")

    @property
    def window(self) -> float:
        """For how long after a lease was renewed its holder may begin requests."""
        return self.lease / 3

    @property
    def reach(self) -> float:
        """For how long after a lease was renewed a request may be under way."""
        return self.window + self.options.timeout

    def shared(self) -> dict[str, Any]:
        options = asdict(self.options)
        return {"lease": self.lease, **{name: options[name] for name in SHARED_OPTIONS}}

    def to_json(self) -> str:
        return json.dumps(self.shared())

    @classmethod
    def of(cls, shared: dict[str, Any]) -> "Terms":
        known = {name: value for name, value in shared.items() if name in SHARED_OPTIONS}
        options: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in known.items()}
        return cls(CrawlOptions(**options), shared["lease"])

    def conflict_with(self, running: "Terms", name: str) -> UsageError | None:
        ours, theirs = self.shared(), running.shared()
        differing = [option for option in ours if ours[option] != theirs[option]]
        differing = ["seeds"] if "seeds" in differing else differing  # then it is another crawl altogether
        if not differing:
            return None
        differences = ", and ".join(_difference(o, ours[o], theirs[o]) for o in differing)
        return UsageError(
            f"The crawl {name!r} is running {differences}: leave that out to join it, stop its workers "
            "to change it, or start another crawl with --crawl-name."
        )


def _difference(option: str, ours: Any, theirs: Any) -> str:
    if option == "seeds":
        return f"from other URLs than {next((seed for seed in ours if seed not in theirs), 'these')}"
    flag = f"--{option.replace('_', '-')}"
    if isinstance(theirs, bool) or theirs in (None, ()):
        return f"{'with' if theirs else 'without'} {flag}"
    return f"with {flag} {_as_typed(theirs)}" + ("" if ours in (None, ()) else f", not {_as_typed(ours)}")


def _as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)
