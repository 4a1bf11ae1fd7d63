"""The command line's side of the options that crawler/model/options.py declares."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from crawler.model.declaration import Group
from crawler.model.options import OPTIONS


def typer_option(name: str) -> Any:
    """Absent, it is None, which means "as the workspace remembers it". So its default stands in the help."""
    option = OPTIONS[name]
    flag, note = option.flag, ""
    if option.default is True:
        flag, note = f"{flag}/--no-{flag[2:]}", " (yes)"
    elif option.kind in (tuple, Mapping):
        note = "; repeatable"
    elif option.default and option.value != "TEXT":
        note = f" ({str(option.default).removesuffix('.0')})"
    return typer.Option(
        flag,
        metavar=option.value or None,
        help=f"{option.help}{note}.",
        envvar=option.variable,
        show_default=False,
        rich_help_panel=option.group.value,
    )


def with_options(names: Iterable[str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Shows typer a parameter for each of these options, in place of the command's `**settings`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *parameters, _ = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*parameters, *map(_parameter, names)])  # type: ignore[attr-defined]
        return command

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    option = OPTIONS[name]
    kind = list[str] if option.kind in (tuple, Mapping) else Path if option.is_path else option.kind
    annotation = Annotated[kind | None, typer_option(name)]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def help_by_heading(command: Any, context: Any) -> dict[str, list[tuple[str, str]]]:
    rows: dict[str, list[tuple[str, str]]] = {"Arguments": [], **{group.value: [] for group in Group}}
    for parameter in command.get_params(context):
        heading = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
        if row := parameter.get_help_record(context):
            rows.setdefault(heading, []).append(row)
    return {heading: found for heading, found in rows.items() if found}


class GroupedHelp(TyperCommand):
    """Typer heeds `rich_help_panel` only where it draws boxes."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, rows in help_by_heading(self, ctx).items():
            with formatter.section(heading):
                formatter.write_dl(rows)
