"""The compiled routines that build the index. Each has a twin in Python, for where there was no compiler."""

from importlib import import_module
from types import ModuleType

ROUTINE: ModuleType | None
try:
    ROUTINE = import_module("analysis.page._native")
except ImportError:
    ROUTINE = None
