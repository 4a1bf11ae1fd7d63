"""`pagekin check`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pagekin
from analysis.errors import UsageError
from analysis.phrases import counted
from crawler.model.options import CHECK_OPTIONS
from pagekin._cli.crawl import with_secrets_read
from pagekin._cli.crawl_options import with_options
from pagekin._cli.terminal import FAULTS_FOUND, plain, progress_bar, tell

if TYPE_CHECKING:
    from pagekin import CheckResult, Problem

_FORMATS = {".json": "json", ".xml": "junit"}
_FAILING_SHOWN, _OTHERS_SHOWN, _PAGES_SHOWN = 100, 5, 3


@with_options(CHECK_OPTIONS)
def check(
    site: Annotated[str, typer.Argument(metavar="URL|FOLDER", help="A live site, or a build folder.")],
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="error|warning|note|KIND", help="Exit 3 on these, or graver (error); repeatable."
        ),
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fail only on findings that this json output lacks.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="KIND|REGEX", help="Leave out a kind, or URLs; repeatable.")
    ] = None,
    external: Annotated[bool, typer.Option("--external", help="Also check links to other sites.")] = False,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where the folder is published.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="table|json|junit", help="By default, the output's suffix or table.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write there, and print the table.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option("--workspace", "-w", metavar="DIR", help="Keep the pages, for a report.")
    ] = None,
    **settings: Any,
) -> None:
    """Find broken links and assets in a site or a build folder. Exits with 3 if there are any."""
    from pagekin._checking.results import write_json, write_junit
    from pagekin._cli.crawl_display import CrawlDisplay
    from pagekin._output_files import open_output

    writers = {"table": None, "json": write_json, "junit": write_junit}
    output = None if str(output) == "-" else output
    format = format or _FORMATS.get(output.suffix.lower() if output else "", "table")
    if format not in writers:
        raise UsageError(f"--format {format} is unknown: choose table, json or junit.")
    with ExitStack() as stack:
        file = stack.enter_context(open_output(output)) if output else sys.stdout
        with progress_bar() as bar, CrawlDisplay(bar) as display:
            result = pagekin.check(
                site,
                workspace=workspace,
                fail_on=fail_on or "error",
                baseline=baseline,
                ignore=ignore or (),
                base_url=base_url,
                external=external,
                watch=display.watch,
                progress=display.progress,
                **with_secrets_read(settings),
            )
        with _read_or_not(), redirect_stdout(file):
            if write := writers[format]:
                write(result, file)
            else:
                _print_table(result)
    with _read_or_not():
        if output:
            _print_table(result)
        _tell_verdict(result, baseline is not None)
    raise typer.Exit(0 if result.passed else FAULTS_FOUND)


@contextmanager
def _read_or_not() -> Iterator[None]:
    """`| head` must not turn a failure into a pass."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_table(result: "CheckResult") -> None:
    """Kind by kind, with the site's own addresses as paths."""
    origin = result.site[: result.site.index("/", 8) + 1]
    by_kind: dict[str, list[Problem]] = {}
    for problem in result.problems:
        if problem.new_urls:
            by_kind.setdefault(problem.kind, []).append(problem)
    for kind, problems in by_kind.items():
        first, shown = problems[0], _FAILING_SHOWN if problems[0].fails else _OTHERS_SHOWN
        print(f"{first.severity}: {kind}, {counted(len(problems), 'cause')}. {first.remedy}")
        for problem in problems[:shown]:
            urls = problem.new_urls
            named = ", ".join(urls[:_PAGES_SHOWN]) + ", …" * (len(urls) > _PAGES_SHOWN)
            for line in f"  {problem.summary}", f"      {'new on ' * (urls != problem.urls)}{named}":
                print(plain(line.replace(origin, "/")))
        if len(problems) > shown:
            print(f"  and {len(problems) - shown:,} more, which --format json lists")
        print()


def _tell_verdict(result: "CheckResult", has_baseline: bool) -> None:
    unchecked: dict[str, list[str]] = {}
    for kind, reason in result.not_checked.items():
        unchecked.setdefault(reason, []).append(kind)
    for reason, kinds in unchecked.items():
        # A reason that names what was left out may cover only a part of its kind.
        tell(reason if "not checked" in reason else f"Not checked: {', '.join(kinds)}. {reason}")
    new = Counter(problem.severity for problem in result.problems if problem.new_urls)
    found = ", ".join(counted(count, "new " * has_baseline + severity) for severity, count in new.items())
    aside = [f"{counted(len(result.problems) - new.total(), 'cause')} in the baseline"] * has_baseline
    aside += [f"{counted(result.ignored, 'finding')} ignored"] * bool(result.ignored)
    said = "; ".join([found or f"nothing {'new' if has_baseline else 'found'}", *aside])
    tell(f"{'Passed' if result.passed else 'Failed'}: {said}, in {counted(result.pages, 'page')}.")
