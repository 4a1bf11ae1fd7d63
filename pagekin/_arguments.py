"""Holding the arguments of every public function to its annotations, so that a mistake is named at the door.

Checking libraries refuse what programs rightly pass: numpy's numbers, a generator, one text for a list.
"""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache, wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, Unpack, get_args, get_origin

from analysis.errors import UsageError
from pagekin._input_limits import LARGEST_NUMBER, LONGEST_ARGUMENT

_WORDS: dict[Any, str] = {
    str: "text",
    os.PathLike: "a path",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    Callable: "a function",
    NoneType: "None",
}


class _Mismatch(Exception):
    """Its argument is the value, or the item of it, that has the wrong type."""


class _Unusable(Exception):
    """The type is right. Its argument says what is wrong, and what to give."""


@cache
def checked(public: Any) -> Any:
    """A function of the API with its check around it, or a class with its methods checked."""
    if inspect.isfunction(public):
        function = _checking(public, f"{public.__name__}()")
        function.__module__ = "pagekin"  # where pickle will find it
        return function
    # Other dataclasses are results, which only we make.
    takes_input = public.__name__.endswith("Options") or not is_dataclass(public)
    for name, method in list(vars(public).items()):
        if inspect.isfunction(method) and (takes_input if name == "__init__" else name[0] != "_"):
            setattr(public, name, _checking(method, f"{method.__qualname__.removesuffix('.__init__')}()"))
    return public


def _checking(function: Any, title: str) -> Any:
    names = list(inspect.signature(function).parameters)[: function.__code__.co_argcount]
    kinds = dict(function.__annotations__)
    for kind in list(kinds.values()):
        if get_origin(kind) is Unpack:
            kinds |= get_args(kind)[0].__annotations__

    def held(name: str, value: Any) -> Any:
        try:
            return _held(value, kinds.get(name, Any))
        except _Mismatch as mismatch:  # the value may be a secret, so only its type is told
            found = "None" if mismatch.args[0] is None else type(mismatch.args[0]).__name__
            raise UsageError(f"In {title}, {name} takes {_in_words(kinds[name])}, not {found}.") from None
        except _Unusable as reason:
            raise UsageError(f"The value of {name} {reason}.") from None

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = [*map(held, names, arguments), *arguments[len(names) :]]
        return function(*given, **{name: held(name, value) for name, value in keywords.items()})

    @wraps(function)
    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        return await call(*arguments, **keywords)

    return call_async if inspect.iscoroutinefunction(function) else call


def _held(value: Any, kind: Any) -> Any:
    """The value as the function expects it."""
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return _held_by_one_of(value, inner)
    if origin is Literal:
        return _held_by_one_of(value, tuple(map(type, inner)))
    if origin is Any or not isinstance(origin, type):  # a name in quotes, say
        return value
    if origin in (bool, int, float):
        return _number(value, origin)
    if origin is str and isinstance(value, str):
        if len(value) > LONGEST_ARGUMENT:
            raise _Unusable(f"is {len(value):,} characters long: give at most {LONGEST_ARGUMENT:,}")
        return value
    if issubclass(origin, Mapping) and inner and isinstance(value, Mapping):
        return {_held(key, inner[0]): _held(item, inner[1]) for key, item in value.items()}
    if _is_collection(kind) and isinstance(value, Iterable):
        if isinstance(value, bytes | bytearray):
            raise _Mismatch(value)
        items = [_held(item, inner[0]) for item in ([value] if isinstance(value, str) else value)]
        return items if isinstance(items, origin) else origin(items)
    with suppress(TypeError):  # a protocol or a TypedDict cannot be asked
        if not isinstance(value, origin):
            raise _Mismatch(value)
    return value


def _held_by_one_of(value: Any, kinds: tuple[Any, ...]) -> Any:
    if value is None and NoneType in kinds:
        return None
    if os.PathLike[str] in kinds and isinstance(value, str | os.PathLike):
        if not isinstance(path := os.fspath(value), str):
            raise _Mismatch(path)
        if "\0" in path:
            raise _Unusable("holds a NUL character, which no path can: check how it was made")
    culprit = value
    for kind in kinds:
        try:
            return _held(value, kind)
        except _Mismatch as mismatch:
            culprit = culprit if mismatch.args[0] is value else mismatch.args[0]
    raise _Mismatch(culprit)


def _number(value: Any, kind: type) -> Any:
    is_switch = type(value).__name__ in ("bool", "bool_")  # Python's, or numpy's
    if kind is bool and (is_switch or value is None or (isinstance(value, Integral) and value in (0, 1))):
        return bool(value)
    if kind is bool or is_switch or not isinstance(value, Integral if kind is int else Real):
        raise _Mismatch(value)
    number = int(value) if isinstance(value, Integral) else float(value)
    if LARGEST_NUMBER < abs(number) < math.inf:
        raise _Unusable(f"is too large: give at most {LARGEST_NUMBER:,}")
    return number


def _is_collection(kind: Any) -> bool:
    origin = get_origin(kind)
    return isinstance(origin, type) and issubclass(origin, Iterable) and get_args(kind)[1:] in ((), (...,))


def _in_words(kind: Any) -> str:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(_in_words(each) for each in inner if each is not NoneType)
    if origin is Literal:
        return " or ".join(map(repr, inner))
    if _is_collection(kind):
        return f"a list (each {_in_words(inner[0])})"
    if origin in (Mapping, dict):
        return f"a dict (each value {_in_words(inner[1])})"
    return _WORDS.get(origin) or f"a {getattr(origin, '__name__', origin)}"
