"""Small pages to search."""


def html(title, text, links=(), lang="en"):
    anchors = "".join(f' <a href="{url}">{words}</a>' for url, words in links)
    return f'<html lang="{lang}"><title>{title}</title><body><p>{text}{anchors}</p></body></html>'


def urls(results):
    return [hit.url.removeprefix("http://") for hit in results]
