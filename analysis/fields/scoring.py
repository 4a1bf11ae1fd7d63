"""How much a reading tells of its page. Menus, adverts, counters and other pages' teasers tell nothing."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from urllib.parse import urlsplit

from analysis.fields.elements import HEADINGS, Element, SamplePage, has_words, letters_of
from analysis.fields.readings import Reading
from analysis.fields.regions import is_about_other_pages, is_frame, is_hidden, is_page_footer
from analysis.fields.slots import Slot
from analysis.fields.value_types import is_address, value_type

_CLOCKS = re.compile(
    r"(?:generated|rendered|served|executed|loaded) (?:in|at|on)|(?:users?|guests?) online|visitors?\b", re.I
)
_FILES = re.compile(r"\.(?:pdf|zip|gz|mp[34]|csv|xlsx?|docx?|epub|jpe?g|png|webm|ogv)$", re.IGNORECASE)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


class Scorer:
    def __init__(self, pages: Sequence[SamplePage], readings: Sequence[Reading]) -> None:
        self._pages = pages
        self._titles = [_words(page.page.title) for page in pages]
        self.headline = max(readings, key=self._as_headline, default=None)
        self._headlines: dict[int, Element] = {}
        if self.headline and self.headline.slot and self._as_headline(self.headline):
            self._headlines = {member.scope: member for member in self.headline.slot.members}
        else:
            self.headline = None
        self._around_headline = {
            above for own in self._headlines.values() for above in (own, *own.ancestors())
        }
        self._regions: dict[Element, float] = {}
        self._teaser_lists: dict[Slot, bool] = {}
        runs = [[run for element in page.body.walk() for run in element.own_runs] for page in pages]
        seen = Counter(run for own in runs for run in set(own))
        self._varying_size = sum(
            len(run) for own in runs for run in own if seen[run] <= max(1, len(pages) / 2)
        )

    def _in_title(self, reading: Reading) -> float:
        """On what share of the pages the <title> has most of its words."""
        own = [(_words(texts[0][:300]), self._titles[scope]) for scope, texts in reading.values.items()]
        return fmean(
            len("".join(words)) > 2 and len(words & title) > 0.7 * len(words) for words, title in own
        )

    def _as_headline(self, reading: Reading) -> float:
        if not reading.slot or reading.kind != "text" or reading.is_spare or reading.many:
            return 0
        first = reading.slot.members[0]
        tags = {first.tag, *(above.tag for above in list(first.ancestors())[:2])}
        rank = 1.5 if "h1" in tags else 0.7 if tags & HEADINGS else 0
        shown = rank + self._in_title(reading) * (0.5 + min(reading.length, 40) / 80)
        return (
            shown
            * len(reading.values)
            * (0.2 + reading.distinct / len(reading.values))
            * (1 - 0.3 * bool(first.linked))
        )

    def _region(self, element: Element) -> float:
        """1 in the page's content, less in its frame, and 0 in what is about other pages."""
        if element not in self._regions:
            weight = self._region(element.parent) if element.parent else 1.0
            is_wrapper = (
                element in self._around_headline or element.size > 0.6 * self._pages[element.scope].body.size
            )
            if weight and not is_wrapper:
                if is_about_other_pages(element) or is_page_footer(element):
                    weight = min(weight, 0.1)
                elif is_hidden(element) or (is_frame(element) and element.linked > 0.5 * element.size):
                    weight = min(weight, 0.35)
            self._regions[element] = weight
        return self._regions[element]

    def _gap(self, slot: Slot) -> float:
        """How many runs of text after the headline it comes."""
        firsts = {member.scope: member for member in reversed(slot.members)}
        return median(
            m.start - (self._headlines[s].start if s in self._headlines else 0) for s, m in firsts.items()
        )

    def _nearness(self, slot: Slot) -> float:
        """From 1 beside the headline to 0 far from it. What comes before it is mostly the site's frame."""
        gap = self._gap(slot)
        return 1 / (1 + (gap if gap >= 0 else -3 * gap) / 60)

    def _is_teaser_list(self, items: Slot) -> bool:
        """Links to other pages under their titles, unless they are what the page is about."""
        size, linked = sum(m.size for m in items.members), sum(m.linked for m in items.members)
        links = [max((e.size for e in m.walk() if e.tag == "a"), default=0) for m in items.members[:100]]
        has_images = fmean(any(e.tag == "img" for e in m.walk()) for m in items.members[:100]) > 0.5
        has_titles = median(links) > 24 or (has_images and median(links) > 8)
        return has_titles and linked > 0.3 * size and size < 0.5 * self._varying_size

    def prominence(self, reading: Reading) -> float:
        """From 0 to 1, by its place on the page alone."""
        if not reading.slot:
            return 0.3
        return self._nearness(reading.slot) * fmean(
            self._region(member) for member in reading.slot.members[:40]
        )

    def score(self, reading: Reading) -> float:
        """Above 1 for a page's main facts, and 0 for noise."""
        if reading is self.headline and (reading.distinct > 1 or len(self._pages) < 15):
            return 10
        if reading.is_spare or self._is_noise(reading):
            return 0
        slot, fill = reading.slot, len(reading.values) / len(self._pages)
        variety = reading.distinct / len(reading.values)
        is_constant = len(reading.values) > 1 and reading.distinct == 1
        if slot is None:
            return 0 if is_constant else fill * (0.7 + 0.3 * variety + 0.5 * bool(reading.cuts.json_ld))
        is_labelled = bool(reading.label) or _is_in_labelled_value(reading, slot)
        has_meaning = "itemprop" in slot.members[0].attributes or bool(value_type(reading.texts))
        in_title = self._in_title(reading) if reading.kind == "text" else 0
        nearness = self._nearness(slot)
        score = (
            0.2 + nearness + 0.2 * (slot.is_named + variety) + 0.5 * (in_title + (reading.kind == "prose"))
        )
        score += 0.6 * is_labelled + 0.4 * has_meaning
        score -= 0.05 * min(slot.fragility, 4) + 0.2 * ("[href" in slot.known_step)
        if is_constant:
            # A small sample may agree on a true value, such as the team of its players.
            is_likely = is_labelled or (len(self._pages) < 15 and (has_meaning or in_title * nearness > 0.5))
            score *= 0.45 * (is_likely and fill > 0.5 and self._could_be_a_fact(reading, slot))
        if reading.kind in ("link", "image"):
            score *= self._as_address(reading, slot)
        if reading.kind != "prose" or slot.list_slot is not slot:
            score *= self._as_list(slot)
        if slot.list_slot and reading.kind == "text":  # an item's title before its counts
            score *= (
                0.85 + 0.15 * len(set(reading.texts)) / len(reading.texts) + 0.1 * min(reading.length / 30, 1)
            )
        region = fmean(self._region(member) for member in slot.members[:40])
        return (
            score
            * math.pow(fill, 0.6)
            * (max(region, 0.7) if is_labelled and region > 0.3 and not is_constant else region)
        )

    def _is_noise(self, reading: Reading) -> bool:
        if not any(has_words(text) and not text.endswith(":") for text in reading.texts):
            return True
        if reading.slot and reading.slot.is_misaligned:
            return True
        if reading.length < 80 and _CLOCKS.search(f"{reading.label} {reading.texts[0]}"):
            return True
        slot = reading.slot
        wordings = {re.sub(r"\d+", "", text) for text in reading.texts[:40]}
        is_button = slot and slot.members[0].is_control and not reading.label and len(wordings) < 5
        is_heading = slot and slot.members[0].tag == "th" and not reading.label and reading.distinct <= 3
        if (
            is_button
            or (is_heading and len(reading.values) > 10)
            or (slot and reading.many and len(set(reading.texts)) == 1)
        ):
            return True
        if slot and fmean(text.split("\n")[0] in slot.alignment.labels for text in reading.texts) > 0.5:
            return not reading.label or reading.texts[0].endswith(":")
        return reading.distinct > 1 and (self._echoes_headline(reading) or self._is_menu(reading))

    def _echoes_headline(self, reading: Reading) -> bool:
        """As `Write a review of X` does."""
        names = self.headline.values if self.headline else {}
        rests = {
            "".join(texts).replace(names[scope][0], "")
            for scope, texts in reading.values.items()
            if scope in names
        }
        return len(rests) == 1 and has_words(rests.pop()) and reading.distinct > 2

    def _is_menu(self, reading: Reading) -> bool:
        """Links that are the same on most pages, but for one or two."""
        if not reading.slot or len(reading.values) < 3 or not reading.slot.members[0].linked:
            return False
        if reading.kind == "link":
            shown = {(member.scope, member.first) for member in reading.slot.members}
        else:
            shown = {
                (scope, line)
                for scope, texts in reading.values.items()
                for text in texts
                for line in text.split("\n")
            }
        pages = Counter(text for _, text in shown)
        usual = sum(count for count in pages.values() if count >= 0.7 * len(reading.values))
        return len(shown) > 1.5 * len(reading.values) and usual > 0.7 * len(shown)

    def _could_be_a_fact(self, reading: Reading, slot: Slot) -> bool:
        text = reading.texts[0]
        is_site = letters_of(text) in letters_of(urlsplit(self._pages[0].page.url).netloc)
        is_short = reading.kind == "text" and len(text) < 50 and len(reading.label) < 30 and not reading.many
        before = slot.members[0].previous
        is_notice = text.endswith((".", "!", "?")) or (
            before is not None and before.tag in HEADINGS and text.count(" ") > 2
        )
        return (
            is_short
            and not is_site
            and not is_notice
            and self._gap(slot) > -3
            and text not in slot.alignment.labels
        )

    def _as_list(self, slot: Slot) -> float:
        items = slot.list_slot
        if items is None:
            return 1
        if items not in self._teaser_lists:
            self._teaser_lists[items] = self._is_teaser_list(items)
        if self._teaser_lists[items]:
            return 0.1
        lists, step = 0, slot
        while step.parent:
            lists, step = lists + step.is_list, step.parent
        runs = fmean(member.runs for member in items.members)
        is_main = sum(member.size for member in items.members) > 0.5 * self._varying_size
        # A grid of figures is a table of its own, which `--tables` reads.
        is_grid = any(
            len(row.children) > 5
            for row in (slot.members[0], *slot.members[0].ancestors())
            if row.tag == "tr"
        )
        return (
            (0.9 if runs < 2.5 else 0.7 if is_main else 0.55) * (0.5 if is_grid else 1) * 0.7 ** (lists - 1)
        )

    def _as_address(self, reading: Reading, slot: Slot) -> float:
        first = slot.members[0]
        if not all(is_address(text) for text in reading.texts[:20]):
            return 0
        if reading.kind == "image":
            sizes = [first.attributes.get(name) or "" for name in ("width", "height")]
            is_icon = any(size.isdigit() and int(size) < 30 for size in sizes)
            return 0 if is_icon else 0.8 if len(set(reading.texts)) > 0.5 * len(reading.texts) else 0.3
        pairs = [
            (urlsplit(texts[0]), urlsplit(self._pages[scope].page.url))
            for scope, texts in reading.values.items()
        ]
        if fmean(link[:4] == own[:4] for link, own in pairs) > 0.5:
            return 0
        is_file = fmean(bool(_FILES.search(link.path)) for link, _ in pairs) > 0.5
        if is_file or first.tag != "a" or len({link.netloc for link, _ in pairs}) > max(1, len(pairs) / 3):
            return 0.8
        # A link with the same words on every page, such as "Print" or "Write a review", is a button.
        words = {re.sub(r"\d+", "", member.text) for member in slot.members}
        return 0.4 if len(words) > 1 or len(self._pages) == 1 else 0


def _is_in_labelled_value(reading: Reading, slot: Slot) -> bool:
    near = [slot.members[0], *slot.members[0].ancestors()][:3]
    labels = (found for e in near if e.runs < 15 for found in slot.alignment.labels_of.get(e, ()))
    return reading.length < 60 and any(found.declared for found in labels)
