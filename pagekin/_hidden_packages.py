"""Our inner packages have common names, so a user's own module can hide one of them."""

from importlib.util import find_spec
from pathlib import Path

_INNER_PACKAGES = ("analysis", "crawler", "ranking")


def refuse_hidden_packages() -> None:
    """Raise an ImportError that names the file in the way, without running that file."""
    home = Path(__file__).resolve().parent.parent
    for name in _INNER_PACKAGES:
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != home / name:
            raise ImportError(
                f"{spec.origin} hides pagekin's own {name!r} package: rename it, "
                "or use the pagekin command from an isolated install (pipx, uv tool)."
            )
