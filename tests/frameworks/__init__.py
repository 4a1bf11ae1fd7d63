"""Real client-side frameworks, from the npm packages that package.json names."""

import subprocess
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
PACKAGES = FOLDER / "node_modules"
HOW_TO_INSTALL = "npm install --no-package-lock --ignore-scripts --prefix tests/frameworks"
REACT_SHELL = '<!doctype html><title>Shop</title><div id="root"></div><script src="/shop.js"></script>'


@cache
def bundle(source: str) -> bytes:
    command = [
        PACKAGES / ".bin/esbuild",
        source,
        "--bundle",
        "--minify",
        "--jsx=automatic",
        "--log-level=error",
    ]
    return subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout
