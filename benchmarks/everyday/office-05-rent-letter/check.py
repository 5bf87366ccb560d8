import re

from deskwork import assert_originals_intact, has_figure, new_files
from docx import Document

assert_originals_intact()
letters = new_files(".docx")
assert letters, "there is no letter"
letter = Document(str(letters[0]))
section = letter.sections[0]
assert letter.tables, "the table is gone"
cells = [cell.text for row in letter.tables[0].rows for cell in row.cells]
paragraphs = [*letter.paragraphs, *section.header.paragraphs, *section.footer.paragraphs]
text = " ".join(" ".join([*(paragraph.text for paragraph in paragraphs), *cells]).split())
assert not re.search(r"[\[\]]", text), f"a field is left: {text}"
for part in ("Noémie Lefèvre", "17 allée des Mésanges", "B-027", "Trois Tilleuls", "restent inchangées"):
    assert part.lower() in text.lower(), f"the letter lacks {part}"
assert re.search(r"de 718([.,]00)? € à 742([.,]00)? €", text), "the rent does not go from 718 to 742"
assert re.search(r"compter du 0?1(er|ᵉʳ)?( mars |[/.]03[/.])2027", text), "the rent does not start on 1 March 2027"
assert has_figure(cells[1], 65) and has_figure(cells[3], 807), f"the table is wrong: {cells}"
bold = "".join(run.text for paragraph in letter.paragraphs for run in paragraph.runs if run.bold)
assert "742" in bold and "convenu" not in bold, "the template's bold type was not kept"
assert letter.styles["Normal"].font.name == "Garamond", "the template's font was not kept"
