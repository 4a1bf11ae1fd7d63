"""`search --format trec`."""

import re
from urllib.parse import quote

from pagekin._cli.terminal import plain, tell


def print_runs(answers: dict[str, list[tuple[str, float]]], ranker: str) -> None:
    """trec_eval orders by score and not by rank, so a tie is broken by the least step that it can see."""
    import numpy as np

    def field(text: str) -> str:
        return re.sub(r"\s", lambda space: quote(space[0]), plain(text))

    for name, run in answers.items():
        ceiling = np.float32("inf")
        for rank, (document, score) in enumerate(run, 1):
            written = min(np.float32(score), ceiling)
            ceiling = written - max(abs(np.spacing(written)), np.float32(1e-6))
            print(field(name), "Q0", field(document), rank, written, f"pagekin-{ranker}")
    if unanswered := sum(not run for run in answers.values()):
        tell(f"No page matches {unanswered:,} of the {len(answers):,} queries.")
