from analysis.content.page_text import read_text
from analysis.content.posts import Post
from tests.analysis.content.test_main_text import FOOTER, MENU, PROSE, parsed

NAMES = ("Ann", "Bob", "Cy")


def entry(n, kind):
    return f"""<div class={kind}><div class=meta><a class=author href=/u/{n}>{NAMES[n]}</a>
    <time datetime=2024-05-0{n + 1}T10:00>{n + 2} days ago</time></div>
    <div class=body><p>Remark {n}. {PROSE}</p></div><div class=tools><a href=/reply>Reply</a></div></div>"""


def test_comments_under_an_article_are_set_apart():
    story = "".join(f"<p>Part {n}. {PROSE} {PROSE}</p>" for n in range(5))
    comments = "".join(entry(n, "comment") for n in range(3))
    html = f"{MENU}<article><h1>Chairs</h1>{story}</article><section id=comments>{comments}</section>{FOOTER}"
    text = read_text(parsed(html))
    assert text.comments == "\n".join(f"Remark {n}. {PROSE}" for n in range(3))
    assert ("Part 4" in text.main_text, "Remark" in text.main_text, text.posts) == (True, False, [])


def test_a_thread_gives_its_posts_and_keeps_them_as_main_text():
    posts = "".join(entry(n, "post") for n in range(3))
    text = read_text(parsed(f"{MENU}<div class=forum><h1>Chairs</h1>{posts}</div>{FOOTER}"))
    assert text.posts == [Post(NAMES[n], f"2024-05-0{n + 1}", f"Remark {n}. {PROSE}") for n in range(3)]
    assert all(post.text in text.main_text for post in text.posts)
    assert not text.comments


def test_a_forum_may_call_its_replies_comments():
    replies = "".join(entry(n, "comment") for n in range(3))
    thread = f"<div itemscope itemtype=http://schema.org/DiscussionForumPosting><h1>Chairs</h1><p>{PROSE}{replies}</div>"
    text = read_text(parsed(MENU + thread + FOOTER))
    assert [post.author for post in text.posts] == ["", *NAMES]
    assert f"Remark 2. {PROSE}" in text.main_text


def test_comments_in_code_are_not_those_of_readers():
    code = f"<pre><code><span class=comment># {PROSE}</span>\nfold()</code></pre>"
    text = read_text(parsed(f"{MENU}<article><h1>Chairs</h1><p>{PROSE * 3}</p>{code}</article>"))
    assert (text.main_text.endswith("fold()"), text.comments) == (True, "")


def test_a_list_of_dated_stories_has_neither():
    story = "<div><h2><a href=/s>The folding chair of {}</a></h2><p>By Ann on 3 May 2020<p>{}</div>"
    text = read_text(parsed(f"{MENU}<h1>News</h1>" + "".join(story.format(name, PROSE) for name in NAMES)))
    assert (text.posts, text.comments) == ([], "")
