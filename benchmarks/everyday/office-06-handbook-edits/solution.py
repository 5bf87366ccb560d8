from docx import Document
from docx.text.paragraph import Paragraph


def replace(paragraph: Paragraph, old: str, new: str) -> None:
    start, offset = paragraph.text.find(old), 0
    if start < 0:
        return
    for run in paragraph.runs:
        text, left, right = run.text, start - offset, start + len(old) - offset
        if left < len(text) and right > 0:
            run.text = (text[:left] + new if left >= 0 else "") + text[right:]
        offset += len(text)


document = Document("handbook.docx")
section, table = document.sections[0], document.tables[0]
cells = [cell.paragraphs[0] for row in table.rows for cell in row.cells]
for paragraph in [*document.paragraphs, *cells, *section.header.paragraphs, *section.footer.paragraphs]:
    replace(paragraph, "Harlow & Finch", "Finchgate")
    if paragraph.text.endswith("ahead."):
        replace(paragraph, "14", "21")
    if paragraph.text == "At a glance":
        paragraph.insert_paragraph_before("A bike allowance of £30 a month", "List Bullet")
replace(table.cell(1, 1).paragraphs[0], "14", "21")
document.save("handbook.docx")
print("handbook.docx is updated.")
