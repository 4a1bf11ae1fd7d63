"""Finds the optional C routines, and the functions of selectolax's lexbor that they call."""

import ctypes
import struct
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

import selectolax.lexbor


def load_routine(name: str) -> ModuleType | None:
    """None where pagekin was installed without a compiler."""
    try:
        return import_module(f"analysis.page.{name}")
    except ImportError:
        return None


def lexbor_addresses(functions: Iterable[str]) -> bytes | None:
    """As an array of pointers, or None where lexbor's symbols are hidden."""
    try:
        lexbor = ctypes.CDLL(selectolax.lexbor.__file__)
        addresses = [ctypes.cast(lexbor[name], ctypes.c_void_p).value for name in functions]
    except (OSError, AttributeError):
        return None
    return struct.pack(f"{len(addresses)}P", *addresses)
