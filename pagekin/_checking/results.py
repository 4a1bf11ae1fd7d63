"""What `check` found, and that as JSON and JUnit XML."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_PAGES_NAMED = 50


@dataclass(frozen=True)
class Problem:
    """One cause: one thing to mend, on however many pages."""

    kind: str
    severity: str
    summary: str
    remedy: str
    urls: tuple[str, ...] = field(repr=False)  # every page that shows it
    new_urls: tuple[str, ...] = field(repr=False)  # those of them that the baseline lacks
    fails: bool


@dataclass(frozen=True)
class CheckResult:
    site: str  # its first URL, or a folder's base URL
    pages: int
    problems: tuple[Problem, ...]  # in the order in which to mend them
    findings: list[dict[str, object]] = field(repr=False)  # the rows of `export findings`
    not_checked: Mapping[str, str]  # by kind, the reason
    ignored: int  # findings

    @property
    def passed(self) -> bool:
        return not any(problem.fails for problem in self.problems)


def write_json(result: CheckResult, file: IO[str]) -> None:
    """A row a line, so that a baseline's changes show in version control."""
    file.write("[")
    file.writelines(f"{',' * bool(at)}\n{json.dumps(row)}" for at, row in enumerate(result.findings))
    file.write("\n]\n")


def write_junit(result: CheckResult, file: IO[str]) -> None:
    """A test case for each cause. Those that do not fail the check are skipped, which CI shows and lets pass."""
    cases = list(_cases(result))
    counts = {
        "tests": str(len(cases)),
        "failures": str(sum(problem.fails for problem in result.problems)),
        "errors": "0",
        "skipped": str(sum(not problem.fails for problem in result.problems)),
    }
    suites = ElementTree.Element("testsuites", counts)
    ElementTree.SubElement(suites, "testsuite", counts, name="pagekin check").extend(cases)
    ElementTree.indent(suites)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(suites, encoding="unicode"))
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n')


def _cases(result: CheckResult) -> Iterator[ElementTree.Element]:
    # CI refuses an empty suite.
    yield ElementTree.Element("testcase", classname="pagekin", name="The site was read")
    for problem in result.problems:
        case = ElementTree.Element("testcase", classname=problem.kind, name=problem.summary)
        urls = problem.new_urls or problem.urls
        more = [f"and {len(urls) - _PAGES_NAMED:,} more"] * (len(urls) > _PAGES_NAMED)
        if problem.fails:
            verdict = ElementTree.SubElement(case, "failure", message=problem.summary, type=problem.severity)
        else:
            reason = (
                f"a {problem.severity} that --fail-on lets pass" if problem.new_urls else "in the baseline"
            )
            verdict = ElementTree.SubElement(case, "skipped", message=reason.replace("a error", "an error"))
        verdict.text = "\n".join([problem.remedy, *urls[:_PAGES_NAMED], *more])
        yield case
