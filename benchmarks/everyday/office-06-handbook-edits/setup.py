"""A handbook with mixed formatting, and a private copy that has the name and the notice as they should end."""

import io

from deskwork import STATE
from docx import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from PIL import Image


def fill(paragraph: Paragraph, *parts: str) -> None:
    """Add runs: a leading * makes one bold and green, a leading _ italic."""
    for part in parts:
        run = paragraph.add_run(part.lstrip("*_"))
        if part.startswith("*"):
            run.bold, run.font.color.rgb = True, RGBColor(0x1B, 0x5E, 0x20)
        if part.startswith("_"):
            run.italic = True


def build(path: str, start: str, end: str, notice: str) -> None:
    name, document, logo = start + end, Document(), io.BytesIO()
    document.styles["Normal"].font.name, document.styles["Normal"].font.size = "Georgia", Pt(10.5)
    Image.new("RGB", (120, 30), "darkgreen").save(logo, "PNG")
    document.add_picture(logo, Cm(4))
    fill(document.sections[0].header.paragraphs[0], f"_{start}", f"_{end}", " staff handbook")
    footer = document.sections[0].footer.paragraphs[0]
    fill(footer, f"© {name}, page ")
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    document.add_heading(f"Working at {name}", 0)
    fill(document.add_paragraph(), "Welcome to ", f"*{start}", f"*{end}", ". Read this ", "_before", " you start.")
    document.add_heading("Holidays", 1)
    fill(document.add_paragraph(), "You get 26 days a year. Ask ", f"*{notice[0]}", f"*{notice[1]} days", " ahead.")
    document.add_heading("Expenses", 1)
    fill(document.add_paragraph(), "Send receipts to Ada Harlow within ", "*14 days", ".")
    document.add_heading("Perks", 1)
    for perk in ("Lunch on Fridays", "A yearly eye test", f"20% off in the {name} shop"):
        document.add_paragraph(perk, "List Bullet")
    document.add_heading("At a glance", 1)
    table = document.add_table(3, 2, "Light Grid Accent 3")
    cells = ["Rule", f"At {name}", "Holiday notice", f"_{notice} days", "Expense claims", "_14 days"]
    for index, text in enumerate(cells):
        fill(table.cell(*divmod(index, 2)).paragraphs[0], text)
    document.save(path)


build("handbook.docx", "Harlow & F", "inch", "14")
build(str(STATE / "expected.docx"), "Finch", "gate", "21")
