"""The reference web: the HTML manuals of four Debian packages, under one nginx on loopback."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

#: The folder under the server's root, and the Debian package and folder that fill it.
MANUALS = {
    "python": ("python3.11-doc", "/usr/share/doc/python3.11/html"),
    "postgresql": ("postgresql-doc-15", "/usr/share/doc/postgresql-doc-15/html"),
    "sqlite": ("sqlite3-doc", "/usr/share/doc/sqlite3"),
    "java": ("openjdk-17-doc", "/usr/share/doc/openjdk-17-jre-headless/api"),
}

_CONFIGURATION = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/error.log;
worker_rlimit_nofile 16384;
events {{ worker_connections 8192; }}
http {{
    types {{ text/html html htm; text/plain txt; }}
    default_type application/octet-stream;
    log_format timed '$msec $request_time $status $server_addr $sent_http_content_type $request_uri';
    access_log {log};
    keepalive_requests 1000000; sendfile on; tcp_nopush on;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}{listen} backlog=4096; root {root}; {server} }}
}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(port: int, server: subprocess.Popen[bytes], address: str = "127.0.0.1") -> None:
    for _ in range(1200):
        if server.poll() is not None:
            break
        try:
            return socket.create_connection((address, port), 1).close()
        except OSError:
            time.sleep(0.05)
    raise SystemExit("The server did not start.")


@contextmanager
def nginx(root: Path, *, log: Path | None = None, listen: str = "", server: str = "") -> Iterator[str]:
    """Serve a folder, and yield the origin. `listen` and `server` add to those directives."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        raise SystemExit("This needs nginx: apt-get install nginx-light")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        configuration = Path(folder, "nginx.conf")
        settings = {"folder": folder, "root": root, "port": port, "listen": listen, "server": server}
        configuration.write_text(_CONFIGURATION.format(log=f"{log} timed" if log else "off", **settings))
        with subprocess.Popen([program, "-c", configuration, "-e", f"{folder}/error.log"]) as process:
            try:
                wait_for(port, process)
                yield f"{'https' if 'ssl' in listen else 'http'}://127.0.0.1:{port}"
            finally:
                process.terminate()


@contextmanager
def reference_web(manuals: Mapping[str, tuple[str, str]] = MANUALS, log: Path | None = None) -> Iterator[str]:
    """Yield the URL of a home page that links to each manual's index."""
    if missing := [
        package for package, folder in manuals.values() if not Path(folder, "index.html").exists()
    ]:
        raise SystemExit(f"This needs Debian's manuals: apt-get install {' '.join(missing)}")
    with tempfile.TemporaryDirectory() as root:
        for name, (_, folder) in manuals.items():
            Path(root, name).symlink_to(folder)
        links = "".join(f'<li><a href="{name}/index.html">{name}</a>' for name in manuals)
        Path(root, "index.html").write_text(f"<!doctype html><title>Manuals</title><ul>{links}</ul>")
        with nginx(Path(root), log=log) as origin:
            yield f"{origin}/index.html"
