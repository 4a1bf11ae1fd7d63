import codecs
import re

import pytest
import webencodings
from hypothesis import given
from hypothesis import strategies as st

from analysis.page.charsets import as_utf8, declared_encoding

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "これは日本語の文章です。文字コードは宣言されていません。"


def decode(body, content_type):
    return as_utf8(body, content_type)[0].decode()


@pytest.mark.parametrize(
    ("label", "body", "text"),
    [
        ("euc-jp", b"\xad\xa1\xf9\xa1\xa1\xc1\xa4\xa2", "①纊～あ"),
        ("iso-2022-jp", b"\x1b$B\x2d\x21\x24\x22\x1b(B", "①あ"),
        ("euc-jp", b"\xa9\xa1\xa4\xa2\xad<", "\ufffdあ\ufffd<"),
        ("big5", b"\xa3\xe1\xa1\x45\xa4\x40", "€‧一"),
        ("gbk", b"\x805", "€5"),
        ("koi8-u", b"\xae", "ў"),
        ("windows-1252", b"\x81", "\x81"),
    ],
)
def test_characters_that_python_lacks_read_as_in_a_browser(label, body, text):
    assert decode(body, f"text/html; charset={label}") == text


@pytest.mark.parametrize(
    ("text", "codec", "content_type"),
    [
        ("Grüße", "utf-8-sig", "text/html; charset=windows-1251"),
        ("Grüße", "utf-16", "text/html; charset=utf-8"),
        ("<p>Grüße", "utf-16-be", "text/html"),
        ("<p>maçã</p>", "latin-1", "text/html; charset=iso-8859-1"),
        ("“curly” €", "cp1252", 'text/html;CHARSET="us-ascii"'),
        ("喆€𠀀", "gb18030", "text/html; charset=gb2312"),
        ("①", "cp932", "text/html; charset=shift_jis"),
        ("똠", "cp949", "text/html; charset=ks_c_5601-1987"),
        ('<meta charset="utf-8">é', "cp1252", "text/html; charset=latin1"),
        ('<meta charset="koi8-r">я', "koi8-r", "text/html; charset=nonsense"),
        ('<meta charset="utf-16">é', "utf-8", "text/html"),
        ("<meta http-equiv=content-type content='text/html; charset=cp1251'>я", "cp1251", ""),
        (f"<!-- {'x' * 3000} --><meta charset=iso-8859-2>ł", "iso-8859-2", ""),
        ("<!-- <meta charset=utf-8> --><meta charset=iso-8859-7>λ", "iso-8859-7", ""),
        ('<?xml version="1.0" encoding="iso-8859-15"?><html>€', "iso-8859-15", "application/xhtml+xml"),
        ("<p>naïve ☃", "utf-8", "text/html"),
        ("<p>Un café, s'il vous plaît", "cp1252", "text/html"),
        (RUSSIAN, "cp1251", "text/html"),
        (JAPANESE, "shift_jis", "text/html"),
        (JAPANESE, "euc_jp", "text/html"),
        (JAPANESE, "iso2022_jp", "text/html"),
        ("<p>这是一篇没有声明编码的中文文章，我们希望能够正确地读出来。", "gbk", "text/html"),
        ("<p>這是一篇沒有宣告編碼的中文文章，我們希望能夠正確地讀出來。", "big5", "text/html"),
        ("<p>이것은 인코딩이 선언되지 않은 한국어 문장입니다.", "euc_kr", "text/html"),
        ("<p>Příliš žluťoučký kůň úpěl ďábelské ódy, řekl učitel.", "cp1250", "text/html"),
        (RUSSIAN, "koi8-r", "text/html"),
    ],
)
def test_text_reads_as_in_a_browser(text, codec, content_type):
    assert decode(text.encode(codec), content_type) == text


def test_a_crawled_page_keeps_its_bytes_and_its_charset(site, crawl):
    site.add(
        "/", b"<p>ma\xe7\xe3</p><a href=/\xe7>", headers={"Content-Type": "text/html; charset=iso-8859-1"}
    )
    site.add(
        "/%C3%A7", codecs.BOM_UTF8 + "Grüße".encode(), headers={"Content-Type": "text/html; charset=cp1251"}
    )
    html = crawl().html
    assert "maçã" in html["/"]
    assert html["/%C3%A7"] == "Grüße"


@given(
    st.binary(),
    st.sampled_from(["", "; charset=\0", *(f"; charset={n}" for n in set(webencodings.LABELS.values()))]),
)
def test_any_bytes_give_valid_utf8(body, parameter):
    text = decode(body, f"text/html{parameter}")
    assert text.encode() == as_utf8(body, f"text/html{parameter}")[0]


@given(st.text(st.characters(codec="utf-8")), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_a_byte_order_mark_beats_all_else(text, codec):
    assert decode(text.encode(codec), "text/html; charset=big5") == text


def test_the_html5lib_encoding_cases(shared_data):
    cases = [
        case
        for file in (shared_data / "formats" / "html5lib-encoding").glob("*.dat")
        for case in re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", file.read_bytes(), re.DOTALL)
    ]
    assert len(cases) == 82
    # The suite expects windows-1252 when nothing is declared, where we look at the bytes, as browsers do.
    found = [
        as_utf8(body)[1][:5] if body.startswith(codecs.BOM_UTF8) else declared_encoding(body) or "cp1252"
        for body, _ in cases
    ]
    assert found == [webencodings.lookup(label.decode()).codec_info.name for _, label in cases]
