import re
from datetime import date

from docx import Document
from sheets import rows

tenant = next(row for row in rows("locataires.xlsx") if (row[1], row[3]) == ("Madame", "Lefèvre"))
fields = dict(zip(["bail", "civilité", "prénom", "nom", "adresse", "ancien loyer", "charges"], tenant, strict=True))
fields |= {"nouveau loyer": 742, "date d'effet": "1er mars 2027", "total": 742 + fields["charges"]}
fields["date du jour"] = f"{date.today():%d/%m/%Y}"
letter = Document("modele.docx")
cells = [cell.paragraphs[0] for row in letter.tables[0].rows for cell in row.cells]
for paragraph in [*letter.paragraphs, *letter.sections[0].footer.paragraphs, *cells]:
    carried = ""
    for run in paragraph.runs:
        text, carried = re.fullmatch(r"(.*?)(\[[^\]]*)?", carried + run.text).groups("")
        run.text = re.sub(r"\[(.*?)\]", lambda found: str(fields[found[1]]), text)
letter.save("courrier-lefevre.docx")
print("Le courrier est dans courrier-lefevre.docx.")
