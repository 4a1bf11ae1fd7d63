"""Two sport sites: a football league built from tables, and a cycling tour built like a magazine."""

from itertools import combinations
from random import Random

from pagekin._demo.people import some_names
from pagekin._demo.site import DemoSite, each, link, slug, table

_TEAMS = (
    *("Ashford Rovers", "Brine Harbour", "Copper Hill", "Dunmoor Athletic", "Eastwick Town"),
    *("Foxley United", "Granite City", "Holm Wanderers", "Ivybank Albion", "Juniper Vale"),
)
_POSITIONS = ("goalkeeper", "defender", "midfielder", "striker")
_MOMENTS = (
    "curled a free kick over the wall",
    "struck the crossbar from thirty yards",
    "cleared a header off the line",
    "won a penalty after a mazy run",
    "was booked for a late tackle",
    "had a volley ruled out for offside",
)
_WEATHER = ("in driving rain", "under floodlights", "on a frozen pitch", "in warm sunshine")
_LEAGUE_FRAME = """<div id="banner"><b>Northern League</b> <span class="season">Official statistics</span></div>
<div id="tabs"><a href="/">Standings</a> | <a href="/tickets">Tickets</a></div>
<div id="sheet">{content}</div><div id="legal"><small>The Northern League is a made-up site.</small></div>"""

_PLACES = (
    "Arvel Belmonte Corvara Duneray Esterel Falaise Grimsel Hautcol Isolde Jarnac Kestrel Lauzet Mirabel"
)
_TERRAINS = {
    "mountain": "The climbers attacked on the last hairpins, and the gradient shattered the peloton",
    "flat": "Crosswinds split the bunch into echelons before a furious sprint",
    "cobbled": "Punctures on the cobbles left the favourites chasing in small groups",
    "time trial": "Riders set off alone against the clock, tucked low over their handlebars",
}
_STYLES = ("climber", "sprinter", "time triallist", "road captain")
_TOUR_FRAME = """<header class="masthead"><h2 class="brand"><a href="/">Tour of the Lakes</a></h2>
<nav class="sections"><ul><li><a href="/">Stages</a></li><li><a href="/riders/">Riders</a></li></ul></nav></header>
<div class="wrap"><div class="column">{content}</div><aside class="rail"><h4>Newsletter</h4>
<p>Get each day's result by e-mail.</p></aside></div>
<footer class="colophon"><address>The Tour of the Lakes is a made-up site.</address></footer>"""


def football_site(random: Random) -> DemoSite:
    site = DemoSite("Northern League", "sport", _LEAGUE_FRAME)
    names = iter(some_names(random, len(_TEAMS) * len(_POSITIONS)))
    squads = {team: [next(names) for _ in _POSITIONS] for team in _TEAMS}
    results: dict[str, list[tuple[str, int, int]]] = {team: [] for team in _TEAMS}
    for number, (home, away) in enumerate(combinations(_TEAMS, 2), 1):
        scored, conceded = random.randint(0, 4), random.randint(0, 3)
        path, title = f"/match/{number}.html", f"{home} {scored}-{conceded} {away}"
        content = _match(random, title, home, away, squads)
        site.add(path, "match", title, content, f"Report and figures: {title}.")
        results[home].append((link(path, title), scored, conceded))
        results[away].append((link(path, title), conceded, scored))
    for team, squad in squads.items():
        site.add(
            f"/team/{slug(team)}.html", "team", team, _team(team, squad, results[team]), f"{team}'s season."
        )
        for name, position in zip(squad, _POSITIONS, strict=True):
            site.add(f"/player/{slug(name)}.html", "player", name, _player(random, name, position, team))
    points = {team: sum(3 * (f > a) + (f == a) for _, f, a in games) for team, games in results.items()}
    rows = [(_link_to("team", team), points[team]) for team in sorted(points, key=lambda team: -points[team])]
    site.add("/", "home", "Standings", "<h1>Standings</h1>" + table("standings", ("Team", "Points"), rows))
    # A fault: the menu's link passes through three redirects.
    site.redirects = {"/tickets": "/tickets/", "/tickets/": "/box-office", "/box-office": "/box-office.html"}
    site.add(
        "/box-office.html", "notice", "Tickets", "<h1>Tickets</h1><p>Pay at the turnstile on match day.</p>"
    )
    return site


def _link_to(kind: str, name: str) -> str:
    return link(f"/{kind}/{slug(name)}.html", name)


def _match(random: Random, title: str, home: str, away: str, squads: dict[str, list[str]]) -> str:
    players = random.sample(squads[home][1:] + squads[away][1:], 3)
    moments = zip(sorted(random.sample(range(2, 90), 3)), players, random.sample(_MOMENTS, 3), strict=True)
    story = " ".join(f"After {minute} minutes {name} {deed}." for minute, name, deed in moments)
    figures = [(name, random.randint(2, 14), random.randint(2, 14)) for name in ("Shots", "Corners", "Fouls")]
    return f"""<div class="scoreboard"><h1>{title}</h1><span class="side">{_link_to("team", home)}</span> against
<span class="side">{_link_to("team", away)}</span></div><div class="report"><p>{home} met {away}
{random.choice(_WEATHER)}, before a crowd of {random.randint(900, 9000):,}.</p><p>{story}</p></div>
<div class="figures">{table("box-score", ("", home, away), figures)}</div>"""


def _team(team: str, squad: list[str], games: list[tuple[str, int, int]]) -> str:
    players = (f"{_link_to('player', n)} <em>{p}</em>" for n, p in zip(squad, _POSITIONS, strict=True))
    return f"""<div class="crest"><img alt=""><h1>{team}</h1></div><div class="squad"><h2>Squad</h2>
<ul class="roster">{each("li", players)}</ul></div><div class="fixtures"><h2>Results</h2>
<ol class="results">{each("li", (game for game, _, _ in games))}</ol></div>"""


def _player(random: Random, name: str, position: str, team: str) -> str:
    seasons = [(year, random.randint(3, 9), random.randint(200, 810)) for year in range(2021, 2025)]
    return f"""<div class="player-card"><h1>{name}</h1><dl class="vitals"><dt>Club</dt>
<dd>{_link_to("team", team)}</dd><dt>Height</dt><dd>{random.randint(165, 198)} cm</dd></dl>
<p class="bio">{name} joined {team} at the age of {random.randint(16, 24)}, and is now the club's first-choice
{position}.</p></div><fieldset class="career"><legend>Career</legend>
{table("seasons", ("Season", "Games", "Minutes"), seasons)}</fieldset>"""


def cycling_site(random: Random) -> DemoSite:
    site = DemoSite("Tour of the Lakes", "sport", _TOUR_FRAME)
    riders = some_names(random, 30)
    towns = _PLACES.split()
    stages = []
    for number in range(1, 22):
        title = f"Stage {number}: {towns[(number - 1) % len(towns)]} to {towns[number % len(towns)]}"
        stages.append(link(f"/stage/{number}/", title))
        site.add(
            f"/stage/{number}/", "stage", title, _stage(random, number, title, riders), f"{title}, in full."
        )
    for name in riders:
        site.add(f"/riders/{slug(name)}/", "rider", name, _rider(random, name), f"A portrait of {name}.")
    site.add("/", "index", "The route", f'<h1>The route</h1><ol class="index">{each("li", stages)}</ol>')
    start_list = each("li", map(_rider_link, riders))
    site.add("/riders/", "index", "Start list", f'<h1>Start list</h1><ol class="index">{start_list}</ol>')
    # A fault: only the sitemap knows of this page.
    site.add(
        "/riders/zed-quill/", "rider", "Zed Quill", _rider(random, "Zed Quill"), "A portrait of Zed Quill."
    )
    return site


def _rider_link(name: str) -> str:
    return link(f"/riders/{slug(name)}/", name)


def _stage(random: Random, number: int, title: str, riders: list[str]) -> str:
    terrain, story = random.choice(list(_TERRAINS.items()))
    podium = random.sample(riders, 3)
    # A fault: the last stage points to one more.
    return f"""<article class="story"><hgroup><h1>{title}</h1><p class="standfirst">A {terrain} stage of
{random.randint(40, 220)} km</p></hgroup><figure class="elevation"><svg><path d="M0 9 5 2 9 9"/></svg>
<figcaption>The profile of stage {number}</figcaption></figure><div class="copy"><p>{story}. {podium[0]} crossed the
line {random.randint(2, 59)} seconds ahead of {podium[1]}.</p></div><section class="podium"><h3>Podium</h3>
<ol>{each("li", map(_rider_link, podium))}</ol></section>
<nav class="pager">{link(f"/stage/{number + 1}/", "Next stage")}</nav></article>"""


def _rider(random: Random, name: str) -> str:
    meters = (
        f'{skill} <meter value="0.{random.randint(2, 9)}"></meter>' for skill in ("Climbing", "Sprinting")
    )
    return f"""<div class="rider"><div class="jersey"><picture><img alt=""></picture></div><div class="facts">
<h1>{name}</h1><p>{name} is a {random.choice(_STYLES)} from {random.choice(_PLACES.split())}, who turned
professional in {random.randint(2010, 2023)} and has {random.randint(2, 30)} victories.</p></div>
<details class="ratings" open><summary>Ratings</summary>{each("label", meters, "rating")}</details></div>"""
