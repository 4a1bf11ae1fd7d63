"""Programs written against a release keep working, so a line may join public_interface.txt but never leave it."""

import dataclasses
import inspect
from pathlib import Path

import typer

import pagekin
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from pagekin._cli.main import app
from pagekin._exchange.page_rows import PAGE_COLUMNS
from pagekin._findings.rows import FINDING_COLUMNS
from pagekin._web import field_tables, json_api, site_pages
from ranking.options import RANKERS
from scripts.write_reference import parameters_of

PINNED = Path(__file__).with_name("public_interface.txt")


def function_lines(name, function):
    parameters = parameters_of(function)
    split = parameters.index("*") if "*" in parameters else len(parameters)
    yield f"{name}({', '.join(parameters[:split])})"
    yield from (f"{name}(*, {parameter})" for parameter in parameters[split + 1 :])


def python_lines():
    for name in pagekin.__all__:
        public = getattr(pagekin, name)
        if inspect.isfunction(public):
            yield from function_lines(name, public)
            continue
        yield f"class {name}"
        if dataclasses.is_dataclass(public):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(public))
        for attribute, member in vars(public).items():
            is_constructor = attribute == "__init__" and not dataclasses.is_dataclass(public)
            if inspect.isfunction(member) and (is_constructor or not attribute.startswith("_")):
                yield from function_lines(f"{name}.{attribute}", member)
            elif isinstance(member, property) and not attribute.startswith("_"):
                yield f"{name}.{attribute}"


def interface():
    commands = typer.main.get_command(app).commands
    options = [(name, o) for name, c in commands.items() for p in c.params for o in p.opts + p.secondary_opts]
    return {
        *python_lines(),
        *(f"pagekin {name}" for name in commands),
        *(f"pagekin {name} {option}" for name, option in options if option.startswith("-")),
        *(
            f"{route.method} {route.path}"
            for route in [*json_api.routes, *site_pages.routes, *field_tables.routes]
        ),
        *(f"outcome {outcome}" for outcome in Outcome),
        *(f"ranker {ranker}" for ranker in RANKERS),
        *(f"column of pages: {column}" for column in PAGE_COLUMNS),
        *(f"column of findings: {column}" for column in FINDING_COLUMNS),
        *(f"remembered option {field.name}" for field in dataclasses.fields(CrawlOptions)),
    }


def test_nothing_public_is_gone_or_changed():
    assert set(PINNED.read_text().splitlines()) - interface() == set()


def test_whatever_is_new_is_pinned():
    assert interface() - set(PINNED.read_text().splitlines()) == set()


def test_the_lazy_names_are_the_public_ones():
    assert sorted(pagekin._MODULES) == sorted(pagekin.__all__)
