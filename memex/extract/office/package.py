"""The zip archive of XML parts that an Office file is, checked before a library opens it."""

import io
import re
import zipfile

from lxml import etree
from mammoth.docx.dingbats import dingbats

from memex.errors import BadInput
from memex.extract.formats import COMPOUND_FILE
from memex.extract.formulas import Element, from_office
from memex.text.encoding import is_binary

DAMAGED = "it is a damaged Office file (open it in its program and save it again)"
UNREAD = "[embedded object, not read]"
LARGEST = 64 * 2**20
"""Bytes of unpacked XML. Reading takes about ten times as much memory."""
TOO_LARGE = f"it is an Office file that unpacks to over {LARGEST >> 20} MiB (split it, or export CSV)"
_MOST_PARTS = 50_000
_XML = (".xml", ".rels", ".vml")
_IN_COMPOUND_FILE = {
    "EncryptedPackage": "it is an encrypted Office file (save a copy with no password)",
    "PowerPoint Document": "it is in PowerPoint's old format (save it as .pptx)",
    "WordDocument": "it is in Word's old format (save it as .docx)",
    "Workbook": "it is in Excel's old format (save it as .xlsx)",
}
# The libraries know neither the names of Strict Open XML nor slide shows and templates, which differ only in name.
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_SLIDE_SHOW = re.compile(rb"[\w.-]+\.(?:slideshow|template)(?:\.macroEnabled)?\.main\+xml")
_PRESENTATION = b"vnd.openxmlformats-officedocument.presentationml.presentation.main+xml"


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(COMPOUND_FILE):
            reasons = (reason for stream, reason in _IN_COMPOUND_FILE.items() if stream.encode("utf-16-le") in data)
            raise BadInput(next(reasons, "it is binary"))
        if not data.startswith(b"PK") and not is_binary(data):
            raise BadInput(f"it is {'plain text' if data else 'empty'}, and not the Office file that its name suggests")
        archive = zipfile.ZipFile(io.BytesIO(data))
        entries = archive.infolist()
        if any(entry.flag_bits & 1 for entry in entries):
            raise BadInput(_IN_COMPOUND_FILE["EncryptedPackage"])
        if "xl/workbook.bin" in archive.namelist():
            raise BadInput("it is in Excel's binary format (save it as .xlsx)")
        texts = {entry.filename: entry.file_size for entry in entries if entry.filename.lower().endswith(_XML)}
        if sum(texts.values()) > LARGEST or len(entries) > _MOST_PARTS:
            raise BadInput(TOO_LARGE)
        # Pictures and embedded objects are never unpacked.
        self.parts = dict.fromkeys(archive.namelist(), b"")
        for name in texts:
            self.parts[name.replace("\\", "/")] = _STRICT.sub(
                rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(name)
            )
        if self.names("ppt/.*"):
            self.parts["[Content_Types].xml"] = _SLIDE_SHOW.sub(_PRESENTATION, self.parts["[Content_Types].xml"])

    def names(self, pattern: str) -> list[str]:
        return [name for name in self.parts if re.fullmatch(pattern, name)]

    def tree(self, name: str) -> Element:
        """An empty element for a part that is not there."""
        return parse(self.parts.get(name) or b"<none/>")

    def file(self) -> io.BytesIO:
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in self.parts.items():
                archive.writestr(name, content)
        return file

    def section(self, title: str, pattern: str) -> str:
        """The text of the parts that a library passes over, each paragraph once, under a heading."""
        found = dict.fromkeys(text for name in self.names(pattern) for text in paragraphs(self.tree(name)))
        return "\n".join([f"# {title}\n", *(f"- {text}" for text in found)]) if found else ""


def parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def as_drawn(text: str, font: str) -> str:
    """In a font such as Symbol, the letter m is drawn as μ. Office also stores such a letter in a private range."""
    codes = (ord(sign) - 0xF000 * ("\uf000" <= sign <= "\uf0ff") for sign in text)
    return "".join(chr(dingbats.get((font, code), code)) for code in codes) if (font, ord("m")) in dingbats else text


def paragraphs(element: Element) -> list[str]:
    return [text for paragraph in element.iter("{*}p") if (text := " ".join(text_of(paragraph).split()))]


def text_of(element: Element) -> str:
    name = etree.QName(element).localname
    if name == "oMath":
        return f"${from_office(element)}$"
    if name in ("br", "tab") or element.get("type") == "slidenum":
        return " "
    text = (element.text or "") if name == "t" else "".join(map(text_of, element))
    style = element.find("{*}rPr") if name == "r" and text.strip() else None
    if style is not None and (font := style.find("{*}sym")) is not None:
        text = re.sub("[\uf000-\uf0ff]+", lambda signs: as_drawn(signs[0], font.get("typeface", "")), text)
    if style is not None and style.get("strike", "noStrike") != "noStrike":
        return f"~~{text}~~"
    return f"^{text}^" if style is not None and style.get("baseline", "0") >= "1" else text
