"""The one place where recorded redirects are followed."""

import json
from collections.abc import Iterator, Mapping

_LONGEST_PATH = 100
# A page that redirected during an outage still has its copy, and for readers that is where its URL leads.
_WITHOUT_COPY = "redirect IS NOT NULL AND page IS NULL"


def _reached(redirects: str) -> str:
    return f"""
    WITH RECURSIVE reached (url) AS (
        SELECT value FROM json_each(?) UNION SELECT redirect FROM reached JOIN urls USING (url) WHERE {redirects}
    ) SELECT json_group_object(url, redirect) FROM reached CROSS JOIN urls USING (url) WHERE {redirects}"""


#: Each gives one row of JSON, for `Redirects`. The last two have only those reached from a JSON list of URLs.
ALL = f"SELECT json_group_object(url, redirect) FROM urls WHERE {_WITHOUT_COPY}"
STARTING_AT = _reached(_WITHOUT_COPY)
AS_ANSWERED = _reached("redirect IS NOT NULL")


class Redirects:
    def __init__(self, selected: str) -> None:
        self._steps: dict[str, str] = json.loads(selected)

    def with_steps(self, steps: Mapping[str, str]) -> "Redirects":
        """These and others, such as those of outside links."""
        return Redirects(json.dumps({**steps, **self._steps}))

    def __iter__(self) -> Iterator[str]:
        """The URLs that redirect."""
        return iter(self._steps)

    def steps(self) -> list[tuple[str, str]]:
        """Each source with its target. From given starts, a step comes after the one that led to it."""
        return list(self._steps.items())

    def path(self, url: str) -> list[str]:
        """The URLs that `url` leads through, without itself. A circle ends where it closes."""
        path = [url]
        while path[-1] in self._steps and path[-1] not in path[:-1] and len(path) < _LONGEST_PATH:
            path.append(self._steps[path[-1]])
        return path[1:]

    def end(self, url: str) -> str:
        return (self.path(url) or [url])[-1]

    def is_circle(self, url: str) -> bool:
        """Whether `url` leads back to itself."""
        return self.path(url)[-1:] == [url]
