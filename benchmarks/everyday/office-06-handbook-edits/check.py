from deskwork import STATE
from docx import Document
from docx.text.paragraph import Paragraph


def paragraphs(path: str) -> list[Paragraph]:
    document = Document(path)
    section = document.sections[0]
    assert len(document.inline_shapes) == 1, "the logo is gone"
    assert "PAGE" in section.footer._element.xml, "the page number is gone"
    assert document.styles["Normal"].font.name == "Georgia", "the font changed"
    assert [table.style.name for table in document.tables] == ["Light Grid Accent 3"], "the table's style changed"
    cells = [part for row in document.tables[0].rows for cell in row.cells for part in cell.paragraphs]
    return [*document.paragraphs, *cells, *section.header.paragraphs, *section.footer.paragraphs]


def look(paragraph: Paragraph) -> list:
    """The paragraph's style, and the formatting of each letter."""
    fonts = [run.font for run in paragraph.runs for letter in run.text if letter.strip()]
    return [paragraph.style.name, *((bool(f.bold), bool(f.italic), f.color.rgb, f.name, f.size) for f in fonts)]


found, expected = paragraphs("handbook.docx"), paragraphs(str(STATE / "expected.docx"))
added = [place for place, paragraph in enumerate(found) if "£30" in paragraph.text]
assert len(added) == 1, f"{len(added)} paragraphs give the £30 allowance"
perk = found.pop(added[0])
assert "bike" in perk.text.lower() and "month" in perk.text.lower(), f"the new perk reads: {perk.text}"
beside = [paragraph.style.name for paragraph in found[added[0] - 1 : added[0] + 1]]
assert perk.style.name == "List Bullet" and "List Bullet" in beside, "the new perk is not a bullet of the list"
assert len(found) == len(expected), "paragraphs were added or lost"
for have, want in zip(found, expected, strict=True):
    assert have.text == want.text, f"{have.text!r} should read {want.text!r}"
    assert look(have) == look(want), f"the formatting of {want.text!r} changed"
