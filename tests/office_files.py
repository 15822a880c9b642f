"""Make PDF and office files for tests."""

import io

import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf(*pages, title="", outline=()):
    """A page is its lines. One that starts with ^ or _ is in the top or bottom margin, and None is a picture."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{5 + 2 * at} 0 R" for at in range(len(pages)))
    first = 5 + 2 * len(pages)
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 4 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title})>>",
        f"<</First {first} 0 R>>" if outline else "<<>>",
    ]
    for at, text in enumerate(pages):
        stream = "q 100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q" if text is None else ""
        for row, line in enumerate((text or "").split("\n")):
            y = {"^": 770, "_": 20}.get(line[:1], 700 - 14 * row)
            stream += f"\nBT /F 12 Tf 20 {y} Td ({line.lstrip('^_')}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {6 + 2 * at} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    for at, (name, page) in enumerate(outline):
        following = f"/Next {first + at + 1} 0 R" if at + 1 < len(outline) else ""
        objects.append(f"<</Title({name})/Parent 4 0 R/Dest[{5 + 2 * page} 0 R/Fit]{following}>>")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R>>\n%%EOF".encode()


def deck():
    show = pptx.Presentation()
    cover, points, hidden, figures = (show.slides.add_slide(show.slide_layouts[at]) for at in (0, 1, 1, 5))
    for slide, title in zip((cover, points, hidden, figures), ("Roadmap", "Goals", "Secret", "Figures"), strict=True):
        slide.shapes.title.text = title
    points.placeholders[1].text = "Ship\nMeasure"
    points.notes_slide.notes_text_frame.text = "Mention the budget."
    points.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    (unseen := points.shapes.add_textbox(0, 0, 9, 9)).text = "Secret"
    unseen._element.nvSpPr.cNvPr.set("hidden", "1")
    hidden._element.set("show", "0")
    table = figures.shapes.add_table(3, 2, 0, 0, 99, 99).table
    for cell, text in zip(table.iter_cells(), ["Region", "City", "North", "Oslo", "", "Bergen"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    data = CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Sales", (4.4, 5))
    figures.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 99, 99, data)
    return saved(show)
