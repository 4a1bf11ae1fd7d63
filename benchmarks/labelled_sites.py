"""Make a wider test of templates: sites from Debian's manuals and from blog generators, model-labelled by path.

python -m benchmarks.labelled_sites FOLDER

It downloads the packages with apt-get (without installing them), and writes FOLDER/pages/SITE.jsonl.gz in the
form of the other labelled pages. The blogs need `pip install pelican markdown mkdocs-material`, and npm.
"""

import gzip
import json
import random
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.generated_blogs import BLOGS

_DOXYGEN = {
    "members": r"-members\.html",
    "source": r"_source\.html",
    "search": r"^search/",
    "index": r"^(functions|globals|namespacemembers)",
    "class": r"^(class|struct|union)(?!es\.html)",
    "file": r"_8(h|hpp|c)\.html",
    "group": r"^group_",
    "directory": r"^dir_",
    "guide": r"^(overview|page)_",
}
_GI_DOCGEN = {
    "function": r"^(method|ctor|func|type_func|class_method|vfunc|callback)\.",
    "class": r"^(class|iface|struct)\.",
    "enum": r"^(enum|flags|error)\.",
    "property": r"^property\.",
    "signal": r"^signal\.",
    "constant": r"^const\.",
}
_RUSTDOC = {kind: rf"^std/.*\b{kind}\." for kind in ("struct", "fn", "trait", "type", "constant", "macro")}

#: A manual's package, its folder in the package, and its kinds. The first rule that a path matches names its kind.
MANUALS: dict[str, tuple[str, str, dict[str, str]]] = {
    "apache": (
        "apache2-doc",
        "usr/share/doc/apache2-doc/manual/en",
        {"module": r"^mod/(mod_|mpm_|core|event|worker|prefork)", "guide": r"^(?!mod/)(?!.*index\.html)"},
    ),
    "boost": (
        "libboost1.74-doc",
        "usr/share/doc/libboost1.74-doc/doc/html",
        {"reference": r"^boost/", "guide": r"^(?!boostbook|boost/)[^/]+/(?!.*reference)"},
    ),
    "dbus": ("dbus-1-doc", "usr/share/doc/dbus/api", _DOXYGEN),
    "django": (
        "python-django-doc",
        "usr/share/doc/python-django-doc/html",
        {"source": r"^_modules/.*/", "article": r"^(?!_modules).*/"},
    ),
    "freepascal": (
        "fp-docs-3.2.2",
        "usr/share/doc/fp-docs/3.2.2/fcl",
        {
            "unit": r"/index\.html",
            "index": r"/index-8\.html",
            "overview": r"/index-[2-6]\.html",
            "members": r"-\d\.html",
            "identifier": r"/[^-]*\.html",
        },
    ),
    "ghc": (
        "ghc-doc",
        "usr/share/doc/ghc-doc/html",
        {
            "guide": r"^users_guide/",
            "source": r"^libraries/.*/src/",
            "index": r"^libraries/.*doc-index",
            "contents": r"^libraries/.*/index\.html",
            "module": r"^libraries/.*/[A-Z]",
        },
    ),
    "groovy": (
        "groovy-doc",
        "usr/share/doc/groovy/gapi",
        {"frame": r"package-frame", "package": r"package-summary", "class": r"/[A-Z][^/]*$"},
    ),
    "gtk": ("libgtk-4-doc", "usr/share/doc/libgtk-4-doc/gtk4", _GI_DOCGEN),
    "octave": (
        "octave-doc",
        "usr/share/doc/octave/octave.html",
        {"redirect": r"^(XREF|doc_)", "node": r"^[A-Z]"},
    ),
    "qt": (
        "qtbase5-doc-html",
        "usr/share/qt5/doc",
        {
            "members": r"-members\.html",
            "obsolete": r"-obsolete\.html",
            "example": r"-example\.html",
            "class": r"/q(?!t|make)[a-z0-9]+\.html",
        },
    ),
    "rust": (
        "rust-doc",
        "usr/share/doc/rust-doc/html",
        _RUSTDOC | {"module": r"^std/.*index\.html", "source": r"^src/std/", "book": r"^book/ch"},
    ),
    "skimage": (
        "python-skimage-doc",
        "usr/share/doc/python-skimage-doc/html",
        {
            "example": r"^auto_examples/.*plot_",
            "api": r"^api/skimage",
            "guide": r"^(user_guide|gitwash|skips)/",
        },
    ),
    "wxwidgets": ("wx3.2-doc", "usr/share/doc/wx3.2-doc/html", _DOXYGEN),
    "xerces": ("libxerces-c-doc", "usr/share/doc/libxerces-c-doc/html/apiDocs-3", _DOXYGEN),
}

#: These were labelled after the method was settled.
UNSEEN: dict[str, tuple[str, str, dict[str, str]]] = {
    "ant": (
        "ant-doc",
        "usr/share/doc/ant",
        {
            "task": r"^manual/Tasks/",
            "package": r"package-summary",
            "tree": r"package-tree",
            "class": r"^api/.*/[A-Z][^/]*$",
        },
    ),
    "commons": (
        "libcommons-lang3-java-doc",
        "usr/share/doc/libcommons-lang3-java/api",
        {
            "source": r"^src-html/",
            "use": r"/class-use/",
            "package": r"package-summary",
            "tree": r"package-tree",
            "class": r"/[A-Z][^/]*$",
        },
    ),
    "grass": (
        "grass-doc",
        "usr/share/doc/grass-doc/html",
        {"topic": r"^topic_", "module": r"^(d|db|g|i|m|ps|r|r3|t|v)\."},
    ),
    "postfix": ("postfix-doc", "usr/share/doc/postfix/html", {"guide": r"_README", "manual": r"\.\d\.html"}),
    "qtquick": (
        "qtdeclarative5-doc-html",
        "usr/share/qt5/doc",
        {
            "members": r"-members\.html",
            "obsolete": r"-obsolete\.html",
            "example": r"-example\.html",
            "type": r"/qml-qt",
        },
    ),
    "qwt": ("libqwt-doc", "usr/share/doc/libqwt-doc/html", _DOXYGEN),
    "scipy": (
        "python-scipy-doc",
        "usr/share/doc/python-scipy-doc/html",
        {"api": r"^reference/generated/", "release": r"^release\.", "guide": r"^(tutorial|dev)/"},
    ),
    "sklearn": (
        "python-sklearn-doc",
        "usr/share/doc/python-sklearn-doc/html",
        {"api": r"^modules/generated/", "example": r"^auto_examples/.*plot_", "guide": r"^modules/"},
    ),
}

SITES = sorted([*MANUALS, *BLOGS, *UNSEEN])
#: No coefficient is fitted on these. The first six were looked at while the method was made.
SET_ASIDE = ["apache", "boost", "dbus", "mkdocs", "skimage", "wxwidgets", *UNSEEN]

#: Manuals that the project's other benchmarks use. They serve only for fitting.
FAMILIAR: dict[str, tuple[str, str, dict[str, str]]] = {
    "postgresql": (
        "postgresql-doc-15",
        "usr/share/doc/postgresql-doc-15/html",
        {
            "reference": r"^(sql-(?!syntax|expr|commands|keywords)|app-|spi-spi-|contrib-dblink-)",
            "section": r"^(functions|datatype|tutorial|runtime-config|plpgsql|libpq|ddl|textsearch|queries)-",
        },
    ),
    "python": ("python3.11-doc", "usr/share/doc/python3.11/html", {"index": r"^genindex-", "article": r"/"}),
    "sqlite": (
        "sqlite3-doc",
        "usr/share/doc/sqlite3",
        {"api": r"^c3ref/", "release": r"^releaselog/", "syntax": r"^syntax/", "article": r"^[^/]+$"},
    ),
}

NATURAL_PAGES, PAGES_OF_A_KIND, FEWEST_OF_A_KIND = 1500, 100, 15


def unpacked(package: str, folder: Path) -> Path:
    if not (folder / package).exists():
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(folder.glob(f"{package}_*.deb")), folder / package], check=True)
    return folder / package


def write_site(site: str, root: Path, rules: dict[str, str], output: Path) -> None:
    """Two overlapping draws: `balanced` has equal numbers of the kinds, and `natural` has the site's own."""
    kinds = {}
    for file in sorted(root.rglob("*.html")):
        path = file.relative_to(root).as_posix()
        # rustdoc leaves a stub that redirects at each item's private path.
        if file.is_file() and not (site == "rust" and file.stat().st_size < 1000):
            kinds[path] = next((kind for kind, rule in rules.items() if re.search(rule, path)), None)
    paths = random.Random(0).sample(list(kinds), len(kinds))
    by_kind = defaultdict(list)
    for path in paths:
        by_kind[kinds[path]].append(path)
    large = [own for kind, own in by_kind.items() if kind and len(own) >= FEWEST_OF_A_KIND]
    balanced = {path for own in large for path in own[:PAGES_OF_A_KIND]}
    natural = set([path for path in paths if kinds[path]][:NATURAL_PAGES])
    with gzip.open(output, "wt", 1) as lines:
        for path in filter((balanced | natural).__contains__, paths):
            page = {"url": f"http://{site}.example/{path}", "site": site, "label": kinds[path]}
            draws = {"balanced": path in balanced, "natural": path in natural}
            print(json.dumps(page | draws | {"html": (root / path).read_text(errors="replace")}), file=lines)
    print(site, {kind: len(own) for kind, own in by_kind.items()}, flush=True)


def main(folder: Path) -> None:
    (folder / "pages").mkdir(parents=True, exist_ok=True)
    for site in [*SITES, *FAMILIAR]:
        if (output := folder / "pages" / f"{site}.jsonl.gz").exists():
            continue
        if site not in BLOGS:
            package, inner, rules = (MANUALS | UNSEEN | FAMILIAR)[site]
            write_site(site, unpacked(package, folder) / inner, rules, output)
        else:
            build, rules = BLOGS[site]
            write_site(site, build(folder / site), rules, output)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
