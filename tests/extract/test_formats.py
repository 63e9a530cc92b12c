import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from memex.errors import BadInput
from memex.extract import convert

URL = "https://example.com/files/"
JAPANESE = "東京の天気は晴れです。明日は雨が降るでしょう。傘を持って出かけてください。"
RUSSIAN = "Настройки сервера хранятся в файле, который читается при каждом запуске программы."
WESTERN = "The café’s “menu” costs 5 € in Zürich, and the crème brûlée is très bon."


def read(body, content_type, name="page"):
    return convert(body.encode() if isinstance(body, str) else body, name, content_type, URL + name)


def pdf(*pages, password=None):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, file = PdfWriter(), io.BytesIO()
    for text in pages:
        page, content = writer.add_blank_page(300, 300), DecodedStreamObject()
        font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        content.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "codec", "header", "meta"),
    [
        (JAPANESE, "shift_jis", "Shift_JIS", ""),
        (JAPANESE, "shift_jis", "", "x-sjis"),
        (JAPANESE, "shift_jis", "", ""),
        (JAPANESE, "euc_jp", "utf-8", "euc-jp"),
        (JAPANESE, "iso2022_jp", "iso-2022-jp", ""),
        (JAPANESE, "utf-16", "iso-8859-1", "utf-8"),
        (JAPANESE, "utf-8-sig", "shift_jis", ""),
        (RUSSIAN, "mac_cyrillic", "x-mac-cyrillic", ""),
        (RUSSIAN, "cp1251", "x-cp1251", ""),
        (RUSSIAN, "koi8-r", "koi8-r", "windows-1251"),
        (RUSSIAN, "cp1251", "iso-8859-1", "windows-1251"),
        (WESTERN, "cp1252", "iso-8859-1", ""),
        (WESTERN, "cp1252", "", ""),
        ("Zażółć gęślą jaźń", "iso8859_2", "", "iso-8859-2"),
        (WESTERN, "utf-8", "iso-8859-1", ""),
        (WESTERN, "utf-8", "", "utf-16"),
        (WESTERN, "utf-16-le", "", ""),
        (WESTERN, "utf-8", "no-such-charset", "rot13"),
    ],
    ids=lambda value: value[:12],
)
def test_the_charset_comes_from_the_mark_the_header_the_page_or_the_bytes(text, codec, header, meta):
    html = f"<html><head>{f'<meta charset={meta}>' if meta else ''}<script>{'x=1;' * 20}</script><p>{text}</p>"
    assert read(html.encode(codec), f"text/html; charset={header}").markdown == f"{text}\n"


def test_a_stray_byte_spoils_neither_a_page_that_says_utf8_nor_a_log():
    data = "✓ 日本語 ".encode() + b"caf\xe9\n"
    assert read(data, "text/plain; charset=utf-8").markdown == "✓ 日本語 caf\ufffd\n"
    assert convert(data, "build.log").markdown == "✓ 日本語 caf\ufffd\n"


def test_markdown_is_kept_as_it_is():
    text = "# Guide\n\nUse `<div>` and <b>this</b>: [next](b.md#top).\n"
    for page in (read(text, "text/markdown"), read(text.replace("\n", "\r\n"), "text/plain", "README.md")):
        assert (page.title, page.markdown, page.links) == ("Guide", text, (f"{URL}b.md",))


@pytest.mark.parametrize("name", ["notes.txt", "index.html", "app.py"])
def test_plain_text_is_never_taken_for_markup(name):
    text = "<html>\n# a <b> c\n    indented\n"
    assert read(text, "text/plain", name).markdown == text


def test_html_is_known_without_a_type():
    assert read("<!DOCTYPE html><h1>Hi</h1>", "").markdown == "# Hi\n"


def test_json_keeps_its_numbers_and_shows_its_letters():
    page = read('{"price": 1.10, "huge": 1e400, "name": "caf\\u00e9 <b>"}', "text/html")
    assert page.markdown == '```json\n{"price": 1.10, "huge": 1e400, "name": "café <b>"}\n```\n'


def test_large_json_is_split_under_the_paths_of_its_parts():
    text = json.dumps({"paths": {f"/item{n}": {"get": {"summary": f"about{n} " * 300}} for n in range(3)}})
    assert "## paths./item2.get (summary)\n\n```json\n" in read(text, "application/json").markdown


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"a": 1} // note', '{"a":1}\n{"a":2}\n', "[" * 5000])
def test_json_that_cannot_be_laid_out_is_kept_as_text(text):
    assert read(text, "application/json").markdown == text


@given(st.lists(st.integers(0, 400), max_size=30))
def test_no_value_is_lost_from_json(lengths):
    value = {f"k{n}": [f"v{n}.{m}." for m in range(length)] for n, length in enumerate(lengths)}
    text = read(json.dumps(value), "application/json").markdown
    assert text.count('"v') == sum(lengths)
    assert all(key in text for key in value)


def test_xml_keeps_its_tags_and_reads_no_file(tmp_path):
    (tmp_path / "private").write_text("hidden")
    text = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{tmp_path}/private">]><a><title n="1">caf&#233;</title><b>&e;</b></a>'
    page = read(text, "application/xml")
    assert '\n  <title n="1">café</title>\n' in page.markdown
    assert "hidden" not in page.markdown


def test_a_pdf_is_read_by_page():
    page = read(pdf("First words", "# Second"), "application/octet-stream")
    assert page.markdown == "## Page 1 {#page=1}\n\nFirst words\n\n## Page 2 {#page=2}\n\n\\# Second\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (pdf(""), "scan"),
        (pdf("words", password="locked"), "encrypted"),
        (b"%PDF-1.4 and no more", "damaged"),
        (b"\x89PNG\r\n", "an image"),
        (b"PK\x03\x04\0\0\0\0" + bytes(range(256)), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_has_no_text_says_why(body, cause):
    with pytest.raises(BadInput, match=cause):
        read(body, "application/octet-stream")
