"""XPath for a rule that cuts its element's text, which CSS cannot say."""

import re
from collections.abc import Sequence

from analysis.fields.rules import Reader, Rule
from analysis.fields.selectors import SCOPE, Step
from analysis.page.parsing import one_line

_AXES = {" ": "//", ">": "/", "+": "/following-sibling::*[1]/self::"}
#: What XPath says for each kind of test in the selectors that we write.
_TESTS = {
    r":nth-of-type\((\d+)\)": "[{0}]",
    r":not\(\[class\]\)": "[not(@class)]",
    r"#([\w-]+)": '[@id="{0}"]',
    r"\.([\w-]+)": '[contains(concat(" ", normalize-space(@class), " "), " {0} ")]',
    r'\[([\w-]+)="([^"\\]*)"\]': '[@{0}="{1}"]',
}


def xpath_of(rule: Rule, readers: Sequence[Reader]) -> str:
    """Empty unless it gives the rule's own values on these pages. XPath sees no line ends, for one thing."""
    if (
        not rule.css
        or rule.split
        or len(rule.before) > 1
        or not rule.cuts
        or '"' in f"{rule.after}{''.join(rule.before)}"
    ):
        return ""
    selector = rule.selector
    path = _path(selector.ends[0])
    if len(selector.ends) > 1 or selector.attribute or selector.own_text or path is None:
        return ""
    after, end = rule.after, "".join(rule.before)
    for reader in readers:
        text = one_line("".join(node.text() for node in reader.find(rule.css)[:1]))
        after = f"{rule.after}:" if f"{rule.after}:" in text else after
        text = text.partition(after)[2] if after else text
        end = next((f"{mark} {end}" for mark in "|·•,;-/" if end and f"{mark} {end}" in text), end)
        text = text.partition(end)[0] if end else text
        if text.strip() != "".join(reader.texts(rule)[:1]):
            return ""
    # XPath takes a no-break space for a letter.
    xpath = f'normalize-space(translate(.{path}, "\xa0", " "))'
    if not any("\xa0" in node.text() for reader in readers for node in reader.find(rule.css)[:1]):
        xpath = f"normalize-space(.{path})"
    xpath = f'substring-after({xpath}, "{after}")' if after else xpath
    if end:
        xpath = f'substring-before(concat({xpath}, "{end}"), "{end}")'
    return f"normalize-space({xpath})"


def _path(step: Step | None) -> str | None:
    if step is None or step.compound == SCOPE:
        return ""
    start = _path(step.before)
    if start is None or any('"' in text for text in (*step.holds, *step.lacks)):
        return None
    if not step.combinator:
        start += "".join(f'[contains(., "{text}")]' for text in step.holds)
        return start + "".join(f'[not(contains(., "{text}"))]' for text in step.lacks)
    tag = re.match(r"[\w-]*", step.compound)
    assert tag is not None
    rest, tests = step.compound[tag.end() :], ""
    for pattern, test in _TESTS.items():
        tests += "".join(test.format(*found.groups()) for found in re.finditer(pattern, rest))
        rest = re.sub(pattern, "", rest)
    if rest or step.combinator not in _AXES:
        return None
    return f"{start}{_AXES[step.combinator]}{tag[0] or '*'}{tests}"
