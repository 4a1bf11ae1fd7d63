"""pagekin.toml: defaults for options, under their command-line names.

A key in a table such as `[crawl]` is for that command; one at the top is for every command that has it.
"""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from analysis.errors import UsageError
from pagekin._input_limits import LARGEST_CONFIG_FILE

_USUAL_FILE = Path("pagekin.toml")


def option_defaults(path: Path | None, program: Any) -> dict[str, dict[str, Any]]:
    """For each command of `program`, the values that the file gives to its parameters."""
    if path is None and not _USUAL_FILE.exists():
        return {}
    path = path or _USUAL_FILE
    settings = _read(path)
    commands = {name: _parameters(command) for name, command in program.commands.items()}
    defaults: dict[str, dict[str, Any]] = {name: {} for name in commands}
    # Tables come last, so that they win.
    for key, value in sorted(settings.items(), key=lambda setting: isinstance(setting[1], dict)):
        if isinstance(value, dict) and key not in commands:
            raise _unknown(path, f"[{key}]", [f"[{name}]" for name in commands])
        owners, values = ([key], value) if isinstance(value, dict) else (list(commands), {key: value})
        for written, setting in values.items():
            option = written.lower().replace("_", "-").removeprefix("--")
            if not any(option in commands[name] for name in owners):
                raise _unknown(path, written, [known for name in owners for known in commands[name]])
            for name in owners:
                if option in commands[name]:
                    parameter, negated = commands[name][option]
                    defaults[name][parameter.name] = _as_typed(path, written, setting, parameter, negated)
    return defaults


def _read(path: Path) -> dict[str, Any]:
    from pagekin._user_files import read_text

    try:
        # Text pasted from a web page has no-break spaces.
        return tomllib.loads(read_text(path, LARGEST_CONFIG_FILE).replace("\u00a0", " "))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}; text needs straight quotes, and a Windows path single ones."
        ) from None


def _parameters(command: Any) -> dict[str, tuple[Any, bool]]:
    return {
        spelling.lstrip("-").replace("_", "-"): (parameter, spelling in parameter.secondary_opts)
        for parameter in command.params
        for spelling in parameter.opts + parameter.secondary_opts
    }


def _as_typed(path: Path, key: str, value: Any, parameter: Any, negated: bool) -> Any:
    """The value as the command line would give it, so that both are checked alike."""
    if getattr(parameter, "is_flag", False):
        if not isinstance(value, bool):
            raise UsageError(f"{path}: {key} takes true or false, not {value!r}.")
        return value != negated
    if parameter.multiple or parameter.nargs == -1:
        return [str(item) for item in (value if isinstance(value, list) else [value])]
    if isinstance(value, list | dict):
        raise UsageError(f"{path}: {key} takes a single value.")
    return str(value)


def _unknown(path: Path, key: str, known: list[str]) -> UsageError:
    close = get_close_matches(key, known, 1)
    remedy = f"did you mean {close[0]}?" if close else "see `pagekin --help` for the names."
    return UsageError(f"{path} sets {key}, which is no option or command: {remedy}")
