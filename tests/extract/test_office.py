import datetime
import io
import zipfile

import pytest
from lxml import etree
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from memex.errors import BadInput
from memex.extract import convert, local_files
from memex.extract.formats import COMPOUND_FILE
from memex.extract.office import package
from memex.text import markdown
from tests.extract.documents import M, deck, paragraph, run, saved, word, workbook, zipped

THIRD = "<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>3</m:t></m:r></m:den></m:f></m:oMath>"
PLANS = [["Plan", "Seats"], ["Basic", 10], ["Pro", 250]]
PLANS_TABLE = "| Plan | Seats |\n| --- | --- |\n| Basic | 10 |\n| Pro | 250 |"


def read(data):
    return convert(data if isinstance(data, bytes) else saved(data), "").markdown


def titles(text):
    return [heading.title for heading in markdown.headings(text)]


def edited(data, old, new):
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert any(old in archive.read(name) for name in archive.namelist())
    return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


def test_word_headings_are_known_by_their_styles_in_any_language():
    page = convert(word(paragraph("Lease", "Title"), paragraph("Miete", "berschrift1"), paragraph("# text")), "")
    assert (page.title, titles(page.markdown)) == ("Lease", ["Lease", "Miete"])


def test_bold_lines_are_the_headings_of_a_document_that_has_no_others():
    bold = "<w:r><w:rPr><w:b/></w:rPr><w:t>Rent</w:t></w:r>"
    assert titles(read(word(paragraph(bold), paragraph(bold + run(" is due monthly."))))) == ["Rent"]


def test_clauses_keep_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (form, text) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)")])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="7"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )

    def item(text, depth, number=1):
        return paragraph(text, "", f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')

    body = [paragraph("Rent", "Clause"), item("a", 1), paragraph("between"), item("b", 1), *[item("c", 2)] * 4]
    text = read(word(*body, paragraph("Term", "Clause"), item("d", 1), item("e", 0, 2), numbering=numbering))
    assert " ".join(text.split()) == "# 1. Rent 1.1 a between 1.2 b (i) c (ii) c (iii) c (iv) c # 2. Term 2.1 d 1. e"


def test_word_keeps_formulas_fields_code_notes_and_headers():
    changes = f"<w:ins>{run('new')}</w:ins><w:del><w:r><w:delText>old</w:delText></w:r></w:del>"
    text = read(
        word(
            paragraph(f"{THIRD}<w:fldSimple>{run(' Figure 4 ')}</w:fldSimple>{changes}"),
            paragraph("if a:", "Sample"),
            paragraph("    b()", "Sample"),
            paragraph('<w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:commentReference w:id="0"/></w:r>'),
            footnotes=f'<w:footnote w:id="2">{paragraph("Net of tax.")}</w:footnote>',
            comments=f'<w:comment w:id="0">{paragraph("Is this right?")}</w:comment>',
            header1=paragraph("Draft 7"),
        )
    )
    assert text.startswith("$\\frac{1}{3}$ Figure 4 new\n\n```\nif a:\n    b()\n```")
    assert all(words in text for words in ("Net of tax.", "Is this right?", "Draft 7"))


def test_a_merged_word_cell_is_repeated():
    def row(merge, *cells):
        first, second = (paragraph(text) for text in cells)
        return f"<w:tr><w:tc><w:tcPr>{merge}</w:tcPr>{first}</w:tc><w:tc>{second}</w:tc></w:tr>"

    rows = row("", "Plan", "Area") + row('<w:vMerge w:val="restart"/>', "Basic", "n") + row("<w:vMerge/>", "", "s")
    assert "| Basic | s |" in read(word(f"<w:tbl>{rows}</w:tbl>"))


def test_strict_open_xml_reads_like_the_usual_kind():
    usual = saved(workbook(Plans=PLANS))
    strict = edited(usual, b"schemas.openxmlformats.org/spreadsheetml/2006/", b"purl.oclc.org/ooxml/spreadsheetml/")
    assert read(strict) == read(usual) == f"# Plans\n\n{PLANS_TABLE}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'<color theme="1"/>', b'<color rgb="red"/>'),
        (b"</sheetData>", b'</sheetData><autoFilter ref="?"><filterColumn/></autoFilter>'),
        (b"</workbook>", b'<pivotCaches><pivotCache cacheId="x"/></pivotCaches></workbook>'),
    ],
)
def test_an_oddity_that_holds_no_text_does_not_spoil_a_workbook(old, new):
    assert PLANS_TABLE in read(edited(saved(workbook(Plans=PLANS)), old, new))


def test_titles_gaps_and_a_stray_cell_leave_the_table_as_it_is():
    book = workbook(Plans=[["Prices"], [], *([None, *row] for row in [PLANS[0], [], PLANS[1], [], PLANS[2]])])
    book["Plans"].merge_cells("A1:C1")
    book["Plans"]["XFD1048576"] = "end"
    assert read(book) == f"# Plans\n\nPrices\n\n{PLANS_TABLE}\n\nend\n"


def test_two_tables_on_a_sheet_keep_their_own_headers():
    assert read(workbook(Plans=[*PLANS, [], *PLANS])) == f"# Plans\n\n{PLANS_TABLE}\n\n{PLANS_TABLE}\n"


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (0.155, "0%", "15.5%"),
        (15, '0"%"', "15%"),
        (123, "00000", "00123"),
        (1234.5678, "[$€-407]#,##0.00", "1234.5678 €"),
        (5, '_("$"* #,##0_)', "5 $"),
        (5, "[$-409]0", "5"),
        (5, '"R$"\\ #,##0.00', "5 R$"),
        (5, '_ "CHF"\\ * #,##0.00_ ;[Red]\\-0', "5 CHF"),
        (5, "0\\ \\k\\g", "5 kg"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (-5, '0 "Dr";0 "Cr"', "-5 Cr"),
        (0, '"Yes";;"No"', "0 No"),
        (2, '[=1]"Open";"Shut"', "2"),
        (42, '"INV-"0000', "INV-0042"),
        (8005551234, "\\(###\\)\\ ###\\-####", "8005551234"),
        (2.5, '0.0 "kg"', "2.5 kg"),
        (2500000, '0.0,,"M"', "2500000"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (datetime.date(2026, 3, 4), "mm-dd-yy", "2026-03-04"),
        (datetime.datetime(2026, 3, 4, 5, 6), "d/m/yy h:mm", "2026-03-04 05:06:00"),
        (False, "General", "FALSE"),
        ("a|b\nc", "General", "a\\|b c"),
        ("=SUM(C1:C9)", "General", "=SUM(C1:C9)"),
    ],
)
def test_a_cell_keeps_its_digits_and_its_meaning(value, style, shown):
    book = workbook(S=[["name", "value"], ["x", value]])
    book["S"]["B2"].number_format = style
    assert read(book).endswith(f"| x | {shown} |\n")


def test_a_formula_gives_its_result_only_if_it_was_worked_out():
    data = saved(workbook(S=[["a", "b"], [2, "=A2*21"]]))
    empty = b"<v/>" if b"<v/>" in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml") else b"<v></v>"
    assert "| 2 | 42 |" in read(edited(data, empty, b"<v>42</v>"))
    assert "| 2 | =A2*21 |" in read(edited(data, empty, b"<v>0</v>"))


def test_merged_cells_comments_and_hidden_sheets_are_kept():
    book = workbook(Plans=[["Plan", "Area"], ["Basic", "north"], [None, "south"]], Rates=PLANS)
    book["Plans"].merge_cells("A2:A3")
    book["Plans"]["B3"].comment = Comment("[Threaded comment]\n\nLearn more: ?linkid=870924\n\nfrom May", "Ann")
    book["Rates"].sheet_state = "hidden"
    assert f"| Basic | south [comment: from May] |\n\n# Rates (hidden sheet)\n\n{PLANS_TABLE}" in read(book)


def test_a_long_sheet_repeats_its_header_and_loses_no_row():
    text = read(workbook(Parts=[["Part", "Stock"], *([f"part-{number}", number] for number in range(600))]))
    assert text.count("| Part | Stock |") == len(titles(text)) - 1 > 2
    assert titles(text)[1].startswith("Rows 2-") and titles(text)[-1].endswith("-601")
    assert text.count("| part-") == 600


def test_each_slide_is_a_section_with_all_that_is_on_it():
    presentation = deck(("Plan", "Ship in May\n# of users"), ("", "No title"))
    first, second = presentation.slides
    first.notes_slide.notes_text_frame.text = "Mention the delay."
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    table = first.shapes.add_table(3, 2, 0, 0, 9, 9).table
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(1, 0).text, table.cell(2, 1).text = "Basic", "south"
    data = CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Sales", [5, 7.5])
    second.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    second.element.set("show", "0")
    box = second.shapes.add_textbox(0, 0, 9, 9).element
    box.find(".//{*}p").append(etree.fromstring(f"<m:m {M}>{THIRD}</m:m>"))
    forms = etree.SubElement(box.getparent(), "{urn:compatibility}AlternateContent")
    etree.SubElement(forms, "{urn:compatibility}Choice").append(box)
    text = read(presentation)
    assert titles(text) == ["Slide 1: Plan", "Slide 2 (hidden)"]
    kept = ["Ship in May", "In a group", "| Basic | south |", "Notes: Mention", "| Sales | Q2 | 7.5 |", "\\frac{1}{3}"]
    assert sorted(kept, key=text.index) == kept


def test_a_slide_show_reads_like_a_presentation():
    data = saved(deck(("Plan", "Ship in May")))
    assert read(edited(data, b"presentationml.presentation.main", b"presentationml.slideshow.main")) == read(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (word(paragraph("text"))[:-40], "damaged"),
        (word("<w:p>"), "damaged"),
        (bytes(range(256)), "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"a,b\n", "plain text"),
        (b"", "empty"),
        (word(), "no text"),
        (COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (COMPOUND_FILE + "Workbook".encode("utf-16-le"), r"old format \(save it as .xlsx"),
        (word(paragraph("a" * 2**21)), "unpacks to over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(data, cause, monkeypatch):
    monkeypatch.setattr(package, "LARGEST", 2**20)
    with pytest.raises(BadInput, match=cause):
        convert(data, "a.docx")


def test_a_local_file_is_read_by_its_content_and_not_its_name():
    assert local_files.read("/a/report", word(paragraph("otter")), 120).markdown == "otter\n"


def test_the_header_is_found_below_notes_and_joined_to_its_groups():
    book = workbook(
        S=[["Exported", "May"], ["Plan", "Limit", None, "Fee"], [None, "Day", "Month"], *[["a", 1, 2, 3]] * 2]
    )
    book["S"].merge_cells("B2:C2")
    assert "Exported | May\n\n| Plan | Limit: Day | Limit: Month | Fee |\n| ---" in read(book)


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("<w:r><w:rPr><w:dstrike/></w:rPr><w:t>400</w:t></w:r>", "~~400~~"),
        (run("5 ") + '<w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>m\uf06d</w:t></w:r>', "5 μμ"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>'
            '</w:fldChar><w:instrText>FORMCHECKBOX</w:instrText><w:fldChar w:fldCharType="end"/>'
            "<w:t>Insured</w:t></w:r>",
            "[x] Insured",
        ),
    ],
)
def test_word_keeps_what_is_struck_out_ticked_or_set_in_a_symbol_font(content, shown):
    assert read(word(paragraph(content))) == f"{shown}\n"


def test_a_word_row_that_starts_in_a_later_column_stays_under_its_header():
    a, b, c = (f"<w:tc>{paragraph(text)}</w:tc>" for text in "abc")
    table = f'<w:tbl><w:tr>{a}{b}</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>{c}</w:tr></w:tbl>'
    assert read(word(table)).endswith("| --- | --- |\n|  | c |\n")


def test_a_workbook_keeps_an_east_asian_date_a_struck_cell_and_a_power():
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book = workbook(Plans=[["Day", "Plan", "Seats"], [45355, "Basic", power]])
    book["Plans"]["A2"].number_format, book["Plans"]["B2"].font = "0.00", Font(strike=True)
    assert "| 2024-03-04 | ~~Basic~~ | 10^6^ |" in read(edited(saved(book), b'numFmtId="2"', b'numFmtId="31"'))


def test_a_slide_keeps_powers_struck_words_and_the_dates_of_a_chart():
    presentation = deck(("Plan", "10"))
    for text, name, value in (("6", "baseline", "30000"), ("May", "strike", "sngStrike")):
        piece = presentation.slides[0].placeholders[1].text_frame.paragraphs[0].add_run()
        piece.text = text
        piece.font._element.set(name, value)
    data = CategoryChartData(number_format="0%")
    data.categories = [datetime.date(2024, 1, 1)]
    data.add_series("Churn", [0.05])
    presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data)
    assert all(kept in read(presentation) for kept in ("10^6^~~May~~", "| Churn | 2024-01-01 | 5% |"))


@pytest.mark.parametrize(
    "odd", [b'<family val="34"></family>', b'<color rgb="#F00"></color>', b"<name/>", b'<vertAlign val=""/>']
)
def test_a_font_that_openpyxl_rejects_does_not_cost_the_workbook(odd):
    book = workbook(Plans=[["Plan", "Seats"], ["Basic", 4]])
    book["Plans"]["A2"].font = Font(strike=True)
    assert "| ~~Basic~~ | 4 |" in read(edited(saved(book), b"</font>", odd + b"</font>"))


def test_an_empty_power_does_not_raise_the_next_cell():
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    book = workbook(Plans=[["Seats", "Plan"], [power, "Basic"]])
    assert "| 10 | Basic |" in read(edited(saved(book), b"<t>6</t>", b"<t/>"))


@pytest.mark.parametrize(
    "older",
    ["", "<mc:Fallback><w:drawing/></mc:Fallback>", "<mc:Fallback><w:pict><v:oval>{}</v:oval></w:pict></mc:Fallback>"],
)
def test_a_text_box_of_any_shape_is_read_once(older):
    box = f"<w:txbxContent>{paragraph('Approve')}{paragraph('Pay')}</w:txbxContent>"
    names = (
        'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml"'
    )
    forms = f"<mc:AlternateContent {names}><mc:Choice>{box}</mc:Choice>{older.format(box)}</mc:AlternateContent>"
    shape = f"<w:r>{forms}</w:r>"
    assert read(word(paragraph(f"{run('Steps')}{shape}<w:del>{shape}</w:del>"))) == "Steps\n\nApprove\n\nPay\n"


def test_what_is_embedded_and_not_read_leaves_a_mark():
    assert read(word("<w:altChunk/>", paragraph("<w:r><w:object/></w:r>"))).count(package.UNREAD) == 2
    presentation = deck(("Plan", ""))
    presentation.slides[0].shapes.add_ole_object(io.BytesIO(b"x"), "Excel.Sheet.12", 0, 0, 9, 9)
    assert package.UNREAD in read(presentation)


def test_a_bullet_that_is_a_tick_box_is_kept():
    level = '<w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="☒"/></w:lvl>'
    numbering = (
        f'<w:abstractNum w:abstractNumId="7">{level}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    )
    assert (
        read(word(paragraph("Paid", "", '<w:numPr><w:numId w:val="1"/></w:numPr>'), numbering=numbering))
        == "[x] Paid\n"
    )


def test_a_chart_in_word_gives_its_values_under_their_groups():
    data = CategoryChartData()
    for year in ("2025", "2026"):
        group = data.add_category(year)
        group.add_sub_category("H1")
        group.add_sub_category("H2")
    data.add_series("Sales", [1, 2, 3, 4])
    with zipfile.ZipFile(file := io.BytesIO(word(paragraph("Report"))), "a") as archive:
        archive.writestr("word/charts/chart1.xml", data.xml_bytes(XL_CHART_TYPE.LINE))
    assert "| Sales | 2025 H2 | 2 |\n| Sales | 2026 H1 | 3 |\n| Sales | 2026 H2 | 4 |" in read(file.getvalue())


def test_a_slide_keeps_its_numbers_symbols_and_all_its_notes():
    presentation = deck(("Plan", "Mix\nslowly\nBake at \uf0b3 90"))
    slide = presentation.slides[0]
    lines = slide.placeholders[1].text_frame.paragraphs
    for line, level, kind in zip(lines, (0, 1, 0), ("arabicPeriod", "alphaLcParenR", "arabicPeriod"), strict=True):
        line.level = level
        etree.SubElement(line._p.pPr, "{urn:a}buAutoNum", type=kind)
    etree.SubElement(lines[2].runs[0].font._element, "{urn:a}sym", typeface="Symbol")
    etree.SubElement(slide.shapes._spTree, slide.element.tag.replace("}sld", "}contentPart"))  # a stroke of ink
    (box := slide.shapes.add_textbox(0, 0, 9, 9)).text = "Ask about ovens."
    number = etree.SubElement(box.element.find(".//{*}p"), "{urn:a}fld", type="slidenum")
    etree.SubElement(number, "{urn:a}t").text = "1"
    slide.notes_slide.shapes._spTree.append(box.element)
    assert read(presentation).endswith("(1) Mix\n  - (a) slowly\n(2) Bake at ≥ 90\n\nNotes: Ask about ovens.\n")


def test_a_long_text_that_many_cells_share_counts_for_each():
    data = saved(workbook(S=[["x" * 30_000] * 50] * 50))
    with pytest.raises(BadInput, match="unpacks to over"):
        read(data)
