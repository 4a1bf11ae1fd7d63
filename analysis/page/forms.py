"""A page's forms, with what a browser would send for each if nothing were typed."""

from collections.abc import Iterator
from typing import NamedTuple

from analysis.page.page import Page
from analysis.page.parsing import Node, one_line

_NOT_TYPED_IN = frozenset({"hidden", "checkbox", "radio", "submit", "image", "button", "reset", "file"})


class Box(NamedTuple):
    """An input that people type in."""

    name: str
    type: str
    autocomplete: str


class Form(NamedTuple):
    action: str  # absolute
    method: str  # in lower case, or "" if it names none
    is_multipart: bool
    values: list[tuple[str, str]]  # in order, with those of the button that Enter presses
    boxes: list[Box]

    @property
    def passwords(self) -> list[Box]:
        return [box for box in self.boxes if box.type == "password"]

    @property
    def asks_for_password(self) -> bool:
        """For one that is known already: forms that set a password ask twice, or say so."""
        return len(self.passwords) == 1 and "new-password" not in self.passwords[0].autocomplete


def forms_of(page: Page) -> list[Form]:
    """Controls outside any form make a last one, without an action."""
    forms = page.css("form")
    by_id = {form.attrs.get("id"): form.mem_id for form in reversed(forms)}
    controls: dict[int | None, list[Node]] = {form.mem_id: [] for form in forms}
    emptied = None  # in <table><form>, the parser leaves the form empty, and browsers give it what follows
    for node in page.css("form, input, select, textarea, button"):
        if node.tag == "form":
            emptied = None if node.child else node.mem_id
        else:
            named = node.attrs.get("form")
            controls.setdefault(by_id.get(named) if named else _form_around(node) or emptied, []).append(node)
    found = [_form(page, form.attributes, controls[form.mem_id]) for form in forms]
    return [*found, _form(page, {}, controls[None])._replace(action="")] if None in controls else found


def _form_around(node: Node) -> int | None:
    parent = node.parent
    while parent is not None and parent.tag != "form":
        parent = parent.parent
    return None if parent is None else parent.mem_id


def _type_of(control: Node) -> str:
    usual = {"input": "text", "button": "submit"}.get(control.tag or "", control.tag or "")
    return (control.attrs.get("type") or usual).strip().lower()


def _form(page: Page, attributes: dict[str, str | None], controls: list[Node]) -> Form:
    # Scripts enable the button once something is typed.
    button = next((control for control in controls if _type_of(control) in ("submit", "image")), None)
    overrides = button.attributes if button else {}
    action, method, enctype = (
        (overrides.get(f"form{name}") or attributes.get(name) or "").strip()
        for name in ("action", "method", "enctype")
    )
    enabled = [control for control in controls if "disabled" not in control.attributes]
    boxes = [
        Box(control.attrs.get("name") or "", kind, (control.attrs.get("autocomplete") or "").lower())
        for control in enabled
        if control.tag == "input" and (kind := _type_of(control)) not in _NOT_TYPED_IN
    ]
    values = [pair for control in enabled for pair in _values(control)]
    if button and _type_of(button) == "image":
        prefix = f"{name}." if (name := overrides.get("name")) else ""
        values += [(f"{prefix}x", "0"), (f"{prefix}y", "0")]
    elif name := overrides.get("name"):
        values.append((name, overrides.get("value") or ""))
    address = (page.absolute(action) or "") if action else page.url
    return Form(address, method.lower(), enctype.lower() == "multipart/form-data", values, boxes)


def _values(control: Node) -> Iterator[tuple[str, str]]:
    attributes, kind = control.attributes, _type_of(control)
    if not (name := attributes.get("name")) or kind in ("submit", "image", "button", "reset", "file"):
        return
    if control.tag == "select":
        first = [] if "multiple" in attributes else control.css("option:not([disabled])")[:1]
        for option in control.css("option[selected]") or first:
            yield name, option.attributes.get("value", one_line(option.text())) or ""
    elif control.tag == "textarea":
        yield name, control.text()
    elif kind not in ("checkbox", "radio"):
        yield name, attributes.get("value") or ""
    elif "checked" in attributes:
        yield name, attributes.get("value", "on") or ""
