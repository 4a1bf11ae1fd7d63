"""Defaults that the API and the command line share."""

import os

StrPath = str | os.PathLike[str]

WORKSPACE = "pagekin-data"
PORT = 8383
