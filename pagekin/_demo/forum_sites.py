"""Two forums: an old bulletin board for gardeners, and a question-and-answer site for bicycle repair."""

from random import Random

from pagekin._demo.people import some_names
from pagekin._demo.site import DemoSite, each, link, slug, table

_PLANTS = (
    "tomatoes",
    "roses",
    "courgettes",
    "strawberries",
    "dahlias",
    "runner beans",
    "lettuces",
    "peppers",
)
_GARDEN_TROUBLES = {
    "Yellow leaves on my {}": ("the lower leaves turn yellow and drop", "feed them nitrogen and water less"),
    "Slugs are eating my {}": ("there are ragged holes and slime trails", "try copper tape and a beer trap"),
    "White mildew on {}": ("a white powder coats the leaves", "thin them out so that air can move"),
    "Aphids all over the {}": ("greenfly smother every new shoot", "spray soapy water and welcome ladybirds"),
    "Protecting {} from frost": ("a cold night has scorched the tips", "cover them with fleece at dusk"),
    "Best compost for {}": ("growth is weak in my heavy clay", "dig in leaf mould and rotted manure"),
    "Growing {} in pots": ("the containers dry out by noon", "use deeper pots and mulch the top"),
}
_BOARD_FRAME = """<table class="chrome"><tr><td><font size="5">The Potting Shed</font></td>
<td class="menu"><a href="/">Boards</a> - <a href="/login">Log in</a> - <a href="/admin/">Moderators</a></td></tr>
</table><div id="board">{content}</div><hr><center>The Potting Shed is a made-up site.</center>"""

_BIKES = ("road bike", "mountain bike", "tandem", "folding bike", "cargo bike")
_BIKE_TROUBLES = {
    "Why do the brakes squeal on my {}?": ("brakes", "Clean the rotor with alcohol and bed in new pads"),
    "How do I stop the chain skipping on a {}?": ("chain", "Measure the wear, then replace the cassette too"),
    "Why does my {} keep getting punctures?": ("tyres", "Feel inside the casing for a thorn or glass"),
    "How can I true a wobbly wheel on a {}?": ("wheels", "Tighten the opposite spokes a quarter turn"),
    "What is creaking when I pedal my {}?": ("bearings", "Grease the pedal threads and the bottom bracket"),
    "How do I index the gears on a {}?": ("gears", "Turn the barrel adjuster until the derailleur is quiet"),
    "How high should the saddle be on a {}?": ("fit", "Leave a slight bend in the knee at the lowest point"),
    "How do I free a stuck seatpost on a {}?": ("frames", "Soak it in penetrating oil overnight, then twist"),
}
_ANSWERS_FRAME = """<div class="topbar"><a class="home" href="/">Spoke Exchange</a><ul class="actions">
<li><a href="/">Tags</a></li><li><a href="/badges">Badges</a></li></ul></div><div class="container">
<div class="mainbar">{content}</div><div class="sidebar"><div class="module"><h4>House rules</h4>
<p>Be kind, and search before you ask.</p></div></div></div>
<div class="site-footer"><span>Spoke Exchange is a made-up site.</span></div>"""


def gardening_site(random: Random) -> DemoSite:
    site = DemoSite("The Potting Shed", "forum", _BOARD_FRAME)
    members = [slug(name).replace("-", "_") for name in some_names(random, 25)]
    for board, plant in enumerate(_PLANTS, 1):
        rows = []
        for number, (subject, trouble) in enumerate(_GARDEN_TROUBLES.items()):
            path, title = f"/viewtopic.php?t={board}{number:02}", subject.format(plant)
            posters = random.sample(members, random.randint(2, 4))
            site.add(path, "thread", title, _thread(random, title, plant, trouble, posters))
            rows.append((link(path, title), posters[0], len(posters) - 1))
        topics = table("topics", ("Topic", "Started by", "Replies"), rows)
        content = f'<h1>All about {plant}</h1><div class="topic-list">{topics}</div>'
        site.add(f"/viewforum.php?f={board}", "board", f"All about {plant}", content, f"Talk about {plant}.")
    boards = [(link(f"/viewforum.php?f={board}", plant),) for board, plant in enumerate(_PLANTS, 1)]
    old_link = f"<p>Most read: {link('/archive/100.html', 'yellow tomato leaves')}</p>"
    site.add("/", "home", "Boards", f"<h1>Boards</h1>{table('boards', ('Board',), boards)}{old_link}")
    site.pages["/archive/100.html"] = site.pages["/viewtopic.php?t=100"]  # a fault: one page at two addresses
    form = '<h1>Log in</h1><form><input name="member"><input type="password"><button>Enter</button></form>'
    site.add("/login", "login", "Log in", form, head='<meta name="robots" content="noindex">')
    return site


def _thread(random: Random, title: str, plant: str, trouble: tuple[str, str], posters: list[str]) -> str:
    symptom, cure = trouble
    messages = (
        f"I planted my {plant} {random.randint(3, 12)} weeks ago, and now {symptom}. What should I do?",
        f"My {plant} were the same last year, {posters[0]}. I would {cure}.",
        f"I agree with {posters[1]}. After that my {plant} recovered in {random.randint(5, 20)} days.",
        f"Thank you both. I have {random.randint(4, 30)} {plant} and will try it on half of them.",
    )
    posts = (
        f'<div class="poster"><b>{name}</b><br><small>Posts: {random.randint(3, 900)}</small></div>'
        f'<div class="postbody">{message}</div><div class="buttons"><a href="/login">Quote</a></div>'
        for name, message in zip(posters, messages, strict=False)
    )
    return f'<h1 class="subject">{title}</h1>{each("div", posts, "post")}'


def repair_site(random: Random) -> DemoSite:
    site = DemoSite("Spoke Exchange", "forum", _ANSWERS_FRAME)  # a fault: its menu links to a missing page
    members = some_names(random, 20)
    for kind, (subject, (tag, advice)) in enumerate(_BIKE_TROUBLES.items(), 1):
        summaries = []
        for number, bike in enumerate(_BIKES):
            title = subject.format(bike)
            path = f"/questions/{kind}{number}/{slug(title)}"
            content = _question(random, title, tag, bike, advice, random.sample(members, 2))
            site.add(path, "question", title, content, f"Answers about {tag} for a {bike}.")
            summaries.append(
                f'<div class="stats">{random.randint(9, 900)} views</div><h3>{link(path, title)}</h3>'
            )
        content = f'<h1>Questions on {tag}</h1><div class="stream">{each("div", summaries, "summary")}</div>'
        site.add(f"/tagged/{tag}", "tag", f"Questions on {tag}", content, f"Every question on {tag}.")
    tags = " ".join(link(f"/tagged/{tag}", tag) for tag, _ in _BIKE_TROUBLES.values())
    site.add("/", "home", "Bicycle repair", f'<h1>Bicycle repair, answered</h1><p class="cloud">{tags}</p>')
    return site


def _question(random: Random, title: str, tag: str, bike: str, advice: str, members: list[str]) -> str:
    def post(kind: str, text: str, member: str) -> str:
        return f"""<div class="{kind}"><div class="votes"><button>Up</button><span>{random.randint(1, 60)}</span>
</div><div class="post-text"><p>{text}</p></div><div class="signature"><cite>{member}</cite></div></div>"""

    asked = f"My {bike} has done {random.randint(5, 90)}00 km, and I have no experience with {tag}. {title}"
    answered = f"{advice}. On a {bike} the job takes about {random.randint(2, 9)}0 minutes."
    return f"""<div class="question-header"><h1>{title}</h1></div>{post("question", asked, members[0])}
<div class="answers"><h2>Accepted answer</h2>{post("answer", answered, members[1])}</div>
<form class="reply"><textarea></textarea><button>Post your answer</button></form>"""
