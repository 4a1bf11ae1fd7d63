"""Rules as a TOML file that people read, edit and keep. docs/fields.md describes the format."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from analysis.errors import PagekinError, UsageError
from analysis.fields.rules import Field, Rule
from analysis.fields.selectors import compile_selector
from analysis.fields.templates import Template
from pagekin._defaults import StrPath
from pagekin._input_limits import LARGEST_RULES_FILE
from pagekin._output_files import open_output
from pagekin._user_files import read_text

_VERSION = 1
_TEXT, _TEXTS = ((str,), "a text in quotes"), ((str, list), "a text in quotes, or a list of them")
_FILE_KEYS = {"version": ((int,), "1"), "template": ((list, dict), "a [[template]] section")}
_TEMPLATE_KEYS = dict.fromkeys(("name", "host", "path", "each"), _TEXT) | {
    "signs": _TEXTS,
    "fields": ((dict,), "a [template.fields] section"),
}
_RULE_KEYS = dict.fromkeys(("css", "json_ld", "after", "split"), _TEXT) | {
    "before": _TEXTS,
    "part": ((int,), "a whole number"),
}
_FIELD_KEYS = _RULE_KEYS | {
    "many": ((bool, str), 'true, false or "auto"'),
    "fill": ((int, float), "a number from 0 to 1"),
    "or": ((list,), "a list of rules"),
}
_Keys = Mapping[str, tuple[tuple[type, ...], str]]


def write_rules(templates: Sequence[Template], path: StrPath) -> None:
    with open_output(path) as file:
        file.write(f"# Rules for `pagekin extract --rules`.\nversion = {_VERSION}\n")
        for template in templates:
            file.write("".join(f"{line}\n" for line in _lines(template)))


def _lines(template: Template) -> Iterator[str]:
    yield "\n[[template]]"
    for key in ("name", "host", "path", "signs", "each"):
        if value := getattr(template, key):
            yield f"{key} = {_toml(value)}"
    yield "\n[template.fields]"
    for field in template.fields:
        first, *others = map(_keys_of, field.rules)
        keys = first | {
            "or": others,
            "many": "auto" if field.many is None else field.many,
            "fill": field.fill,
        }
        name = field.name if re.fullmatch(r"[A-Za-z0-9_-]+", field.name) else _toml(field.name)
        example = "".join(
            sign if sign.isprintable() else " " for sign in "".join(field.examples[:1])[:50]
        ).strip()
        line = f"{name} = {_toml({key: value for key, value in keys.items() if value})}"
        yield f"{line}  # {example}" if example else line
        if field.xpath.replace("\xa0", "").isprintable() and field.xpath:
            yield f"#   in XPath: {field.xpath}"


def _keys_of(rule: Rule) -> dict[str, object]:
    keys = {key: getattr(rule, key) for key in ("css", "json_ld", "after", "before", "split", "part")}
    keys["before"] = rule.before[0] if len(rule.before) == 1 else rule.before
    return {key: value for key, value in keys.items() if value}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(inner)}" for key, inner in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def read_rules(path: StrPath) -> list[Template]:
    try:
        # Text that is pasted from a page or a chat is indented with these.
        text = re.sub("(?m)^[\xa0\ufeff\u200b ]+|[\xa0\u200b ]+$", "", read_text(path, LARGEST_RULES_FILE))
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not TOML ({error}): mend that line, or write the file again with `pagekin fields --output`."
        ) from None
    if isinstance(version := document.get("version"), int) and version > _VERSION:
        raise PagekinError(
            f"{path} has rules of version {version}, and this pagekin reads {_VERSION}: upgrade it."
        )
    _check(document, _FILE_KEYS, str(path))
    tables = document.get("template", [])
    if not tables:
        raise UsageError(
            f"{path} has no [[template]] section: `pagekin fields --output` writes one to start from."
        )
    return [
        _template(own, path, n) for n, own in enumerate(tables if isinstance(tables, list) else [tables], 1)
    ]


def _check(table: object, keys: _Keys, place: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f'{place}: write a table here, such as {{ css = "h1" }}.')
    for key, value in table.items():
        if key not in keys:
            near = difflib.get_close_matches(key.lower(), keys, n=1)
            remedy = f"did you mean {near[0]}?" if near else f"the keys here are {', '.join(keys)}."
            raise UsageError(f"{place}: there is no key {key!r}; {remedy}")
        kinds, words = keys[key]
        is_mixed = (
            keys[key] is _TEXTS and isinstance(value, list) and not all(isinstance(v, str) for v in value)
        )
        is_wrong = (key == "many" and value not in (True, False, "auto")) or is_mixed
        if type(value) not in kinds or is_wrong or (key == "fill" and not 0 <= value <= 1):
            raise UsageError(f"{place}: {key} must be {words}, not {value!r}.")
    return table


def _texts(value: str | list[str]) -> tuple[str, ...]:
    return tuple(filter(None, [value] if isinstance(value, str) else value))


def _selector(css: str, place: str) -> str:
    try:
        compile_selector(css)
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
    return css


def _template(table: object, path: StrPath, number: int) -> Template:
    keys = _check(table, _TEMPLATE_KEYS, place := f"{path}, template {number}")
    if not keys.get("fields"):
        raise UsageError(f'{place} has no fields: add [template.fields], and a line such as title = "h1".')
    if not keys.get("path", "/").startswith("/"):
        raise UsageError(f"{place}: path must begin with /, as /item/{{id}} does.")
    return Template(
        keys.get("name", f"template {number}"),
        tuple(_field(name, own, f"{place}, field {name}") for name, own in keys["fields"].items()),
        keys.get("each", "") and _selector(keys["each"], place),
        keys.get("host", "").lower(),
        keys.get("path", ""),
        tuple(_selector(css, place) for css in _texts(keys.get("signs", []))),
    )


def _field(name: str, given: object, place: str) -> Field:
    keys = _check({"css": given} if isinstance(given, str) else given, _FIELD_KEYS, place)
    others = [
        _check({"css": own} if isinstance(own, str) else own, _RULE_KEYS, place) for own in keys.get("or", [])
    ]
    many = None if keys.get("many") == "auto" else keys.get("many", False)
    return Field(name, tuple(_rule(own, place) for own in (keys, *others)), many, keys.get("fill"))


def _rule(keys: dict[str, Any], place: str) -> Rule:
    if bool(keys.get("css")) == bool(keys.get("json_ld")):
        raise UsageError(f"{place}: give either css or json_ld.")
    if keys.get("part") and not keys.get("split"):
        raise UsageError(f"{place}: part counts the pieces that split makes, so give split too.")
    css = keys.get("css", "") and _selector(keys["css"], place)
    after, split = keys.get("after", ""), keys.get("split", "")
    return Rule(
        css, keys.get("json_ld", ""), after, _texts(keys.get("before", [])), split, keys.get("part", 0)
    )
