"""`features`: which tags separate a workspace's pages best."""

from pathlib import Path

from analysis.clustering.feature_scores import FeatureScore, rank_features
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from analysis.errors import PagekinError, UsageError
from crawler.storage.workspace import Workspace
from pagekin._clustering.options import STRUCTURE
from pagekin._clustering.plots import plot_format, plot_histograms
from pagekin._clustering.running import urls_and_classes
from pagekin._clustering.spaces import scored_positions
from pagekin._defaults import WORKSPACE, StrPath


def features(
    *,
    workspace: StrPath = WORKSPACE,
    tags: str = "tags",
    labels: StrPath | None = None,
    use_labels: bool = True,
    limit: int = 20,
    plot: StrPath | None = None,
) -> tuple[FeatureScore, ...]:
    """Rank `tags` (a preset or a list), the best first: against the pages' classes if they have any.

    Tags with the same ratio on every page are left out. `plot` gets a histogram for each tag returned.
    """
    if limit < 1:
        raise UsageError(f"-n is {limit}: make it 1 or more.")
    if tags.strip().lower() == STRUCTURE:
        raise UsageError("Only tags can be ranked: give --features a preset or a list, such as a,div,img.")
    if plot is not None:
        plot_format(plot)
    names = chosen_tags(tags)
    with Workspace.open(Path(workspace)) as opened:
        _, classes = urls_and_classes(opened, labels)
        positions, numbers = scored_positions(classes if use_labels else [None] * len(classes))
        ratios = tag_ratios(opened.tag_counts(), opened.rows()[positions], names)
    best = tuple(score for score in rank_features(ratios, names, numbers) if score.spread)[:limit]
    if not best:
        raise PagekinError(
            "No tag separates the pages, since all have the same ratios: add more pages or tags."
        )
    if plot is not None:
        shown = [score.name for score in best]
        columns = [names.index(name) for name in shown]
        plot_histograms(plot, ratios[:, columns], shown, [classes[at] for at in positions])
    return best
