"""The options of a clustering: checked against each other, with `auto` resolved."""

import json
import math
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace

from analysis.clustering.clusterers import CLUSTERERS, Parameters
from analysis.clustering.kmeans import STARTS
from analysis.errors import UsageError

AUTO, STRUCTURE = "auto", "structure"
_START_SPELLINGS = {"k-means++": "kmeans++", "bounds": "spread"}


@dataclass(frozen=True)
class Options:
    method: str = AUTO
    level: str = "template"
    features: str = STRUCTURE
    k: int | None = None
    eps: float | None = None
    min_points: int | None = None
    seed: int = 0
    init: str = "kmeans++"
    restarts: int = 10
    scale: bool = True
    select: int | None = None
    project: str | None = None
    dimensions: int | None = None

    def resolved(self, *, has_pages: bool) -> "Options":
        """After this, the method is `auto` only for templates or sites, or with k for k-means of templates."""
        features = self.features.strip()
        features = STRUCTURE if features.lower() == STRUCTURE else features
        if features == STRUCTURE and has_pages and (self.select or self.project):
            features = "tags"
        method = self.method.lower().replace("-", "")
        init = _START_SPELLINGS.get(self.init.lower(), self.init.lower())
        is_plain = self.k is not None and (self.level.lower(), init) != (Options.level, Options.init)
        if method == AUTO and (self.eps is not None or self.min_points is not None):
            method = "dbscan"
        elif method == AUTO and (is_plain or features != STRUCTURE or not has_pages):
            method = "kmeans"
        project = self.project and self.project.lower()
        options = replace(
            self, method=method, level=self.level.lower(), features=features, init=init, project=project
        )
        options._check_values()
        options._check_combination()
        return options

    @property
    def algorithm(self) -> str:
        return "kmeans" if self.method == AUTO and self.k is not None else self.method

    @property
    def finds_templates(self) -> bool:
        return (self.algorithm, self.level) == (AUTO, "template")

    @property
    def settings(self) -> str:
        """The same for runs whose clusters are meant to be the same."""
        return AUTO if self.algorithm == AUTO else json.dumps(asdict(self))

    def parameters(self) -> Parameters:
        return Parameters(self.k, self.eps, self.min_points, self.init, self.restarts, self.seed)

    def _check_values(self) -> None:
        _one_of("--method", self.method, (AUTO, *CLUSTERERS))
        _one_of("--level", self.level, ("template", "site"))
        _one_of("--init", self.init, STARTS)
        _one_of("--project", self.project or "pca", ("pca", "svd"))
        counts = {"-k": self.k, "--min-points": self.min_points, "--restarts": self.restarts}
        for option, count in (counts | {"--select": self.select, "--dimensions": self.dimensions}).items():
            if count is not None and count < 1:
                raise UsageError(f"{option} is {count}: make it 1 or more.")
        if self.eps is not None and not 0 < self.eps < math.sqrt(1e300):
            raise UsageError(f"--eps is {self.eps}: make it a distance above 0, or leave it out.")
        if self.seed < 0:
            raise UsageError(f"--seed is {self.seed}: make it 0 or more.")

    def _check_combination(self) -> None:
        for option, value, methods in (
            ("-k", self.k, ("kmeans", "kmedians")),
            ("--eps", self.eps, ("dbscan",)),
            ("--min-points", self.min_points, ("dbscan", "hdbscan")),
        ):
            if value is not None and self.algorithm not in methods:
                raise UsageError(
                    f"{option} is for {' and '.join(methods)}, not {self.method}: drop one of them."
                )
        if self.dimensions and not self.project:
            raise UsageError("--dimensions says how many a projection keeps: add --project pca or svd.")


def _one_of(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"{option} cannot be {value!r}: choose from {', '.join(choices)}.")
