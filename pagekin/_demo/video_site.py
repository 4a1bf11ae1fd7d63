"""A site of cookery videos: a page for each video, dish and cook."""

from dataclasses import dataclass
from random import Random

from pagekin._demo.people import some_names
from pagekin._demo.site import DemoPage, DemoSite, each, link, slug

_DISHES = {
    "sourdough bread": ("a lively starter", "a cast-iron pot", "the crust sings as it cools"),
    "mushroom risotto": ("hot stock", "a wide pan", "the rice flows in a slow wave"),
    "lemon tart": ("cold butter", "a fluted tin", "the custard barely wobbles"),
    "miso ramen": ("dried kelp", "a tall stockpot", "the broth turns cloudy and rich"),
    "chickpea curry": ("toasted cumin", "a heavy casserole", "the oil parts from the sauce"),
    "pork dumplings": ("fresh ginger", "a bamboo steamer", "the wrappers turn glassy"),
    "fish tacos": ("pickled onion", "a dry griddle", "the tortillas char at the edges"),
    "chocolate mousse": ("whisked egg whites", "a chilled bowl", "a spoon leaves a clean hollow"),
    "potato gnocchi": ("floury potatoes", "a ridged board", "they bob to the surface"),
    "apple strudel": ("sharp apples", "a linen cloth", "the pastry shatters at a touch"),
}
_ANGLES = {
    "{Dish} for beginners": "{cook} makes {dish} from the very start, and explains each step on the way.",
    "Weeknight {dish}": "Short of time? {cook} fits {dish} into a busy evening without cutting the flavour.",
    "Five mistakes with {dish}": "{cook} spoils {dish} in five common ways, then shows how to rescue it.",
    "The science of {dish}": "{cook} measures heat, salt and time to learn what really matters in {dish}.",
    "{Dish} for a crowd": "{cook} scales up {dish} for twenty guests, with most of the work done a day ahead.",
    "{Dish} on a budget": "{cook} shops at the market and prices every portion of {dish}.",
}
_FRAME = """<div class="consent-bar"><p>We use cookies to remember your volume and subtitles.</p>
<button>Accept</button></div><header class="top"><a class="logo" href="/">Simmer TV</a>
<form class="finder" action="/"><input name="q"><button>Find</button></form>
<nav><a href="/">Browse</a> <a href="/subscribe">Subscribe</a></nav></header>
<main class="stage">{content}</main><footer class="bottom"><p>Simmer TV is a made-up site.</p></footer>"""
_SHELL = '<!DOCTYPE html><title>Subscribe</title><div id="root"></div><script src="/app.js"></script>'


@dataclass(frozen=True)
class _Video:
    path: str
    title: str
    summary: str
    dish: str
    cook: str
    minutes: int


def video_site(random: Random) -> DemoSite:
    site = DemoSite("Simmer TV", "video", _FRAME)
    cooks = some_names(random, 12)
    videos = _videos(random, cooks)
    for video in videos:
        related = [other for other in videos if other.dish == video.dish and other != video][:3]
        site.add(video.path, "video", video.title, _watch(video, related), video.summary)
    for dish in _DISHES:
        cards = _cards([video for video in videos if video.dish == dish])
        content = f'<h1 class="shelf-name">Videos about {dish}</h1><div class="shelf">{cards}</div>'
        site.add(f"/dish/{slug(dish)}", "dish", dish.capitalize(), content, f"Every video about {dish}.")
    for cook in cooks:
        content = _profile(cook, [video for video in videos if video.cook == cook])
        site.add(f"/cook/{slug(cook)}", "cook", "Our cooks", content)  # a fault: one title for them all
    shelves = each("li", (link(f"/dish/{slug(dish)}", dish) for dish in _DISHES))
    home = f'<h1>Learn to cook by watching</h1><ul class="dishes">{shelves}</ul>'
    site.add("/", "home", "Cookery videos", home, "Short lessons on ten favourite dishes.")
    # Another fault: a page that is empty until a script has run.
    site.pages["/subscribe"] = DemoPage("app", _SHELL)
    return site


def _videos(random: Random, cooks: list[str]) -> list[_Video]:
    videos: list[_Video] = []
    for dish in _DISHES:
        for title, summary in _ANGLES.items():
            words = {"dish": dish, "Dish": dish.capitalize(), "cook": cooks[len(videos) * 5 % len(cooks)]}
            path, minutes = f"/watch/{1001 + len(videos)}", random.randint(4, 38)
            videos.append(
                _Video(path, title.format(**words), summary.format(**words), dish, words["cook"], minutes)
            )
    return videos


def _watch(video: _Video, related: list[_Video]) -> str:
    ingredient, tool, sign = _DISHES[video.dish]
    chapters = [f"Preparing {ingredient}", f"Working with {tool}", f"Serving the {video.dish}"]
    marks = (f"<time>{video.minutes * number // 3}:00</time> {name}" for number, name in enumerate(chapters))
    return f"""<article class="watch"><figure class="player"><video controls></video>
<div class="controls"><button>Play</button><input type="range"><select><option>1x<option>2x</select></div></figure>
<h1 class="video-title">{video.title}</h1><p class="byline">{video.minutes} minutes with
{link(f"/cook/{slug(video.cook)}", video.cook)}</p><section class="about"><p>{video.summary}</p>
<p>Good {video.dish} begins with {ingredient} and {tool}. You will know that it is ready when {sign}.</p>
<ol class="chapters">{each("li", marks)}</ol></section></article>
<aside class="up-next"><h2>Up next</h2><ul>{each("li", (link(v.path, v.title) for v in related))}</ul></aside>"""


def _cards(videos: list[_Video]) -> str:
    cards = (
        f'<img class="thumb" alt=""><h3>{link(v.path, v.title)}</h3><span class="length">{v.minutes} min</span>'
        for v in videos
    )
    return each("div", cards, "card")


def _profile(cook: str, videos: list[_Video]) -> str:
    entries = "".join(f"<dt>{link(v.path, v.title)}</dt><dd>{v.minutes} minutes</dd>" for v in videos)
    return f"""<section class="profile"><div class="portrait"><img alt=""></div><h1 class="cook-name">{cook}</h1>
<blockquote class="motto">The dish that {cook} never tires of teaching is {videos[0].dish}.</blockquote>
<div class="credits"><h2>Lessons</h2><dl>{entries}</dl></div></section>"""
