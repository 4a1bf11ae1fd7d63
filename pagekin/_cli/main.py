"""The `pagekin` program: its commands, and how errors become sentences and exit codes."""

import gc
import io
import logging
import os
import signal
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from analysis.errors import PagekinError, UsageError
from pagekin._cli import (
    check,
    classify,
    cluster,
    crawl,
    demo,
    evaluate,
    export,
    extract,
    features,
    fields,
    history,
    importing,
    rank,
    report,
    search,
    search_data,
    serve,
    status,
    verify,
    workers,
)
from pagekin._cli.config import option_defaults
from pagekin._cli.crawl_options import GroupedHelp
from pagekin._cli.terminal import tell


class _ShortHelp(TyperGroup):
    """The commands under a heading are only named, so that all fit on a screen."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        described, named = [], defaultdict[str, list[str]](list)
        for name, command in self.commands.items():
            if heading := getattr(command, "rich_help_panel", None):
                named[heading].append(name)
            else:
                described.append((name, command.get_short_help_str(formatter.width)))
        with formatter.section("Commands"):
            formatter.write_dl(described)
        with formatter.section("More, each with its own --help"):
            formatter.write_dl([(heading, ", ".join(names)) for heading, names in named.items()])


app = typer.Typer(
    cls=_ShortHelp,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_WORKSPACE, _TEMPLATES, _RANKING = "the workspace", "templates", "ranking"

# Commands, in the order of --help.
app.command()(demo.demo)
app.command(cls=GroupedHelp)(crawl.crawl)
app.command(cls=GroupedHelp)(check.check)
app.command()(fields.fields)
app.command()(extract.extract)
app.command(cls=GroupedHelp)(export.export)
app.command()(history.diff)
app.command(cls=search.SearchCommand)(search.search)
app.command()(serve.serve)
app.command(rich_help_panel=_WORKSPACE)(status.status)
app.command(rich_help_panel=_WORKSPACE)(report.report)
app.command(rich_help_panel=_WORKSPACE)(history.runs)
app.command("import", rich_help_panel=_WORKSPACE)(importing.import_pages)
app.command(rich_help_panel=_WORKSPACE)(verify.verify)
app.command(rich_help_panel=_WORKSPACE)(history.compact)
app.command(rich_help_panel=_WORKSPACE)(workers.requeue)
app.command(cls=GroupedHelp, rich_help_panel=_TEMPLATES)(cluster.cluster)
app.command(rich_help_panel=_TEMPLATES)(classify.classify)
app.command(rich_help_panel=_TEMPLATES)(features.features)
app.command(rich_help_panel=_RANKING)(rank.rank)
app.command(rich_help_panel=_RANKING)(evaluate.evaluate)
app.command(rich_help_panel=_RANKING)(search_data.import_clicks)
app.command(rich_help_panel=_RANKING)(search_data.import_links)


@app.callback(invoke_without_command=True)
def _program(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read options from this file, not ./pagekin.toml.")
    ] = None,
) -> None:
    """Crawl a site, see its kinds of pages, take the data out, and search it."""
    if version:
        from importlib.metadata import version as installed

        print(f"pagekin {installed('pagekin')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
    else:
        context.default_map = option_defaults(config, context.command)


class _Warnings(logging.Handler):
    """A warning that is marked `once` is given once, though a command opens its workspace several times."""

    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._given: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._given:
            tell(message)
        if getattr(record, "once", False):
            self._given.add(message)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    log, warnings = logging.getLogger("pagekin"), _Warnings(logging.WARNING)
    log.addHandler(warnings)
    try:
        code = app(list(arguments), prog_name="pagekin", standalone_mode=False)
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "pagekin")
        tell(f"Error: {error.format_message()} See `{command} --help`.")
        return error.exit_code
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except SystemExit:  # typer's answer to a closed pipe
        return 0
    except OSError as error:
        tell(
            f"Error: {error.filename or 'the output'}: {error.strerror}; check the disk and its permissions."
        )
        return 1
    except PagekinError as error:
        tell(f"Error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except (KeyboardInterrupt, typer.Abort):
        return 130
    finally:
        log.removeHandler(warnings)


def main() -> None:
    # A shell starts a background job with Ctrl-C ignored; `kill -INT` and `kill` should still stop it cleanly.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    # Or numpy's idle threads spin for a tenth of a second after each product, on the cores that read pages.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    gc.set_threshold(20_000)  # at the default, collecting takes a tenth of the event loop's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    code = run(sys.argv[1:])
    gc.freeze()  # or Python spends a tenth of a second on collecting as it exits
    sys.exit(code)
