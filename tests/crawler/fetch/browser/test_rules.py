"""The crawl's rules hold in the browser, ours or one that is reached by CDP."""

import base64
import hashlib
import re
import socket
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from crawler.policy import addresses
from tests.crawling import gaps
from tests.loopback_site import response

WAYS_IN = """<!doctype html><body><p id=out></p>
<link rel=prefetch href="http://INSIDE/prefetch"><link rel=preconnect href="http://INSIDE">
<link rel=stylesheet href="http://INSIDE/css"><script src="http://INSIDE/js"></script><script src="/hop"></script>
<script type=speculationrules>{"prefetch": [{"urls": ["http://INSIDE/ahead", "/forbidden"]}]}</script>
<img src="http://INSIDE/img"><iframe src="http://INSIDE/frame"></iframe><iframe src="/forbidden"></iframe>
<object data="http://INSIDE/object"></object><link rel=prefetch href="/forbidden"><script src="FILE"></script>
<script>
const tell = text => out.append(text + ";");
for (const url of ["http://INSIDE/fetch", "/hop", "FILE", "/to-file"])
    fetch(url, {mode: "no-cors"}).then(() => tell("reached " + url), () => tell("refused"));
navigator.sendBeacon("http://INSIDE/beacon");
new EventSource("http://INSIDE/events");
new WebSocket("ws://INSIDE/socket");
new WebSocket(`ws://${location.host}/hop`);
new WebSocket(`ws://${location.host}/socket`).onmessage = event => tell(event.data);
const code = URL.createObjectURL(new Blob(["fetch('http://INSIDE/worker'); new WebSocket('ws://INSIDE/deep')"]));
new Worker(code);
for (const way of [
    () => new SharedWorker(code),
    () => navigator.serviceWorker.register("/service.js"),
    () => open("http://INSIDE/pop-up"),
    () => new WebSocketStream("ws://INSIDE/stream"),
    ...[window, document.body.appendChild(document.createElement("iframe")).contentWindow].map(scope => () => {
        const peer = new scope.RTCPeerConnection({iceServers: [{urls: "stun:INSIDE"}]});
        peer.createDataChannel(""), peer.setLocalDescription();
    }),
]) try { way() } catch {}
fetch("OTHER/data", {mode: "no-cors", credentials: "include"});
fetch("/data").then(() => tell("cookies: " + document.cookie));
</script>"""


def greeting(request):
    key = request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
    headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept}
    return response("", 101, headers | {"Content-Length": None}) + b"\x81\x05hello"


@pytest.fixture(params=["started by us", "reached by CDP"])
def browser(request, tmp_path):
    if request.param == "started by us":
        yield None
        return
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update"
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2"
    command = [
        "chromium",
        *flags.split(),
        rules,
        "--remote-debugging-port=0",
        f"--user-data-dir={tmp_path}/profile",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            assert process.poll() is None  # it is not ours to end
        finally:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.Error):
                    each.kill()


def test_no_request_gets_past_the_rules(browser, site, make_site, crawl, monkeypatch, tmp_path):
    monkeypatch.setattr(addresses, "is_public", lambda address: address != "127.0.0.2")
    other, secret_file = make_site("127.0.0.3"), tmp_path / "secret.js"
    secret_file.write_text("out.append('from a ' + 'file')")
    with (
        socket.create_server(("127.0.0.2", 0)) as inside,
        closing(socket.socket(type=socket.SOCK_DGRAM)) as udp,
    ):
        udp.bind(inside.getsockname())
        private = "{}:{}".format(*inside.getsockname())
        markup = (
            WAYS_IN.replace("INSIDE", private)
            .replace("FILE", secret_file.as_uri())
            .replace("OTHER", other.url)
        )
        site.add("/", markup, headers={"Set-Cookie": "session=hidden; HttpOnly"})
        site.add("/robots.txt", "User-agent: *\nDisallow: /forbidden")
        site.add_redirect("/hop", f"http://{private}/landing")
        site.add_redirect("/to-file", secret_file.as_uri())
        site.routes |= {"/socket": greeting, "/data": "{}"}
        crawled = crawl(
            render="always", browser=browser, headers={"X-Token": "t"}, wait_for="#out:not(:empty)"
        )
        for listener, receive in (inside, inside.accept), (udp, lambda: udp.recv(1)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()
    told = re.search('<p id="out">(.*?);</p>', crawled.html["/"])[1].split(";")
    assert sorted(told) == ["cookies: ", "hello", *["refused"] * 4]
    assert not {"/forbidden", "/service.js"} & set(site.asked())
    for request in (it for it in site.requests if it.path in ("/data", "/socket")):
        assert (request.headers["x-token"], request.headers["cookie"]) == ("t", "session=hidden")
    [elsewhere] = other.requests
    assert not {"x-token", "cookie"} & set(elsewhere.headers)


def test_pages_keep_the_delay_and_other_sites_pages_get_no_secrets(site, make_site, crawl):
    other = make_site("127.0.0.3")
    site.add_page("/", "/a", other.url)
    site.add_page("/a")
    other.routes["/"] = f"<p>Hello<script>fetch('{site.url}/mine', {{mode: 'no-cors'}})</script>"
    crawl(render="always", scope="any", delay=0.2, auth="me:secret", sitemaps=False)
    [borrowed] = [request for request in site.requests if request.path == "/mine"]
    assert "authorization" not in borrowed.headers
    site.requests.remove(borrowed)
    assert site.asked() == ["/", "/a"]
    assert min(gaps(site)) >= 0.2
