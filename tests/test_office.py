"""Word, Excel, PowerPoint and PDF files, as their own programs show them."""

from datetime import date, timedelta

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from kbsearch.reading.formats.xlsx_numbers import as_shown
from tests.office_files import deck, pdf, saved
from tests.pages import file_chunks, read


def lines(content, format):
    return [line for chunk in file_chunks(content, format) for line in chunk.text.splitlines() if line]


def test_words_page_header_is_read_once_without_its_page_number():
    section = (document := docx.Document()).sections[0]
    section.header.paragraphs[0].text = "Ref HR-204"
    section.first_page_header.paragraphs[0].text = "Not shown"
    section.footer.paragraphs[0].text = "Page "
    field = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    section.footer.paragraphs[0]._p.append(parse_xml(field))
    marks = [f'<w:fldChar w:fldCharType="{kind}"/>' for kind in ("begin", "separate", "end")]
    runs = (marks[0], "<w:instrText> PAGE </w:instrText>", marks[1], "<w:t>7</w:t>", marks[2], "<w:t>| Form 12</w:t>")
    section.footer.add_paragraph()._p.extend(parse_xml(f"<w:r {nsdecls('w')}>{run}</w:r>") for run in runs)
    document.add_paragraph("Body")
    assert lines(saved(document), "docx") == ["Ref HR-204", "Form 12", "Body"]


def test_words_equations_are_written_on_one_line():
    def run(text):
        return f"<m:r><m:t>{text}</m:t></m:r>"

    power = f"<m:sSup><m:e>{run('b')}</m:e><m:sup>{run('2')}</m:sup></m:sSup>"
    fraction = f"<m:f><m:num>{run('a+')}{power}</m:num><m:den><m:rad><m:e>{run('c')}</m:e></m:rad></m:den></m:f>"
    paragraph = (document := docx.Document()).add_paragraph("So")
    paragraph._p.append(parse_xml(f"<m:oMath {nsdecls('m')}>{run('x=')}{fraction}</m:oMath>"))
    assert lines(saved(document), "docx") == ["So x=(a+b^2)/(sqrt(c))"]


def test_words_list_numbers_go_on_after_a_break():
    document = docx.Document()
    for text, style in (("One", "List Number"), ("Note", None), ("Two", "List Number"), ("Point", "List Bullet")):
        document.add_paragraph(text, style)
    assert lines(saved(document), "docx") == ["1. One", "Note", "2. Two", "- Point"]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.15, "0%", "15%"),
        (0.12345, "0.00%", "12.35%"),
        (420, "00000", "00420"),
        (249.5, '"$"#,##0.00', "$249.50"),
        (-1249.5, "$#,##0.00_);[Red]($#,##0.00)", "($1,249.50)"),
        (-5, "0;[Red]0", "-5"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$-"),
        (2.5, "0", "3"),
        (12_345_678, '0.0,,"M"', "12.3M"),
        (123456789, "000-00-0000", "123-45-6789"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1.5"),
        (3, 'General" kg"', "3 kg"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (date(2024, 1, 2), "mm-dd-yy", "2024-01-02"),
        (timedelta(hours=30), "[h]:mm:ss", "30:00:00"),
    ],
)
def test_excels_cells_read_as_they_are_shown(value, number_format, shown):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "Value", value
    book.active["A2"].number_format = number_format
    assert lines(saved(book), "xlsx")[2] == f"| {shown} |"


@given(st.floats() | st.integers(), st.text('0#?.,%;E+"\\[]$_*@/ x', max_size=12))
def test_no_number_format_fails(value, number_format):
    assert isinstance(as_shown(value, number_format), str)


def test_each_table_of_a_sheet_has_its_own_header():
    book = openpyxl.Workbook()
    rows = [["Plan", "Price"], ["Free", 0], [], ["Pro", 9, None, "Day", "Open"], [None] * 3 + ["Mon", "yes"], []]
    for row in (*rows, ["Staff"], ["Name", "Age"], ["Kim", 30]):
        book.active.append(row)
    assert [line for line in lines(saved(book), "xlsx") if "---" not in line] == [
        *("| Plan | Price |", "| Free | 0 |", "| Pro | 9 |"),
        *("| Day | Open |", "| Mon | yes |"),
        *("Staff", "| Name | Age |", "| Kim | 30 |"),
    ]


def test_what_cannot_be_read_of_a_file_is_reported(kb, write):
    book = openpyxl.Workbook()
    book.active.append(["Total", "=1+1"])
    report = kb.ingest(write({"a.xlsx": saved(book), "b.pdf": pdf("Text", None, "")}))
    assert report.added == 2
    assert [note.partition(". ")[0] for note in report.notes] == [
        "a.xlsx: Formulas in Sheet have no saved results",
        "b.pdf: Some pages are pictures with no text (2)",
    ]


def test_slides():
    assert [(chunk.title, chunk.section_heading, chunk.url, chunk.text) for chunk in file_chunks(deck(), "pptx")] == [
        ("Roadmap", "Roadmap", "u#1", ""),
        ("Roadmap", "Goals", "u#2", "- Ship\n- Measure\n\nGrouped\n\nMention the budget."),
        (
            "Roadmap",
            "Figures",
            "u#4",
            "| Region | City |\n| --- | --- |\n| North | Oslo |\n| North | Bergen |\n\nSales: Q1 4.4, Q2 5",
        ),
    ]


def test_a_hyphen_at_a_lines_end_is_kept_unless_it_only_broke_a_word(kb, write):
    unsure = "Any third-\nparty sees ERR-\n4012 in inter-\nnational use"
    kb.ingest(write({"a.pdf": pdf(unsure), "b.pdf": pdf("The manual is a man-\nual")}))
    assert kb.get("a.pdf")[0].text == "Any third-party sees ERR-4012 in inter-national use"
    assert kb.search('"international"').total == 1
    assert kb.get("b.pdf")[0].text == "The manual is a manual"


def test_running_headers_and_footers_are_kept_once():
    pages = [f"^Acme Handbook\nStep {at}\nText\nof {word}\n_Page {at} of 3" for at, word in enumerate("abc", 1)]
    assert [chunk.text.split() for chunk in file_chunks(pdf(*pages), "pdf")] == [
        "Acme Handbook Step 1 Text of a".split(),
        "Step 2 Text of b".split(),
        "Step 3 Text of c".split(),
    ]


@pytest.mark.parametrize("title", ["PowerPoint Presentation", "Microsoft Word - a.doc", "Untitled-1", "report.dvi"])
def test_a_programs_own_title_is_not_used(title):
    assert read(pdf("Text", title=title), "pdf").title is None
    assert read(pdf("Text", title="Document retention"), "pdf").title == "Document retention"


def test_an_outline_gives_headings_that_go_on_across_pages():
    content = pdf("Cover\n1 Leave\nAsk first", "Then go\n2 Pay\nMonthly", outline=[("Leave", 0), ("Pay", 1)])
    assert [(chunk.section_heading, chunk.url, chunk.text) for chunk in file_chunks(content, "pdf")] == [
        ("", "u#page=1", "Cover"),
        ("1 Leave", "u#page=1", "Ask first"),
        ("1 Leave", "u#page=2", "Then go"),
        ("2 Pay", "u#page=2", "Monthly"),
    ]
