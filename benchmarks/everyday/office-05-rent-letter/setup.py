"""A letter template whose fields are split over runs, as Word leaves them, and a list of tenants."""

from deskwork import seal
from docx import Document
from openpyxl import Workbook

letter = Document()
letter.styles["Normal"].font.name = "Garamond"
letter.sections[0].header.paragraphs[0].text = "SCI des Trois Tilleuls, 4 quai des Saules, Angers"
letter.sections[0].footer.paragraphs[0].text = "Bail n° [bail]"
for runs in (
    ["[civilité] [pré", "nom] [nom]"],
    ["[adresse]"],
    ["Angers, le [date du jour]"],
    ["[civilité],"],
    ["Comme convenu, votre loyer passera de [ancien loyer] € à ", "*[nouveau ", "*loyer] €", " hors charges."],
    ["Ce montant s'appliquera à compter du [date ", "d'effet]."],
    ["Les autres conditions du bail restent inchangées."],
):
    paragraph = letter.add_paragraph()
    for text in runs:
        paragraph.add_run(text.lstrip("*")).bold = text.startswith("*") or None
table = letter.add_table(2, 2, "Table Grid")
for index, text in enumerate(["Charges", "[charges] €", "Total mensuel", "[total] €"]):
    table.cell(*divmod(index, 2)).text = text
letter.add_paragraph("Veuillez agréer nos salutations distinguées.")
letter.save("modele.docx")

book = Workbook()
for row in (
    ["Bail", "Civilité", "Prénom", "Nom", "Adresse", "Loyer", "Charges"],
    ["B-014", "Monsieur", "Hugo", "Lefèvre", "3 rue des Ormes, 49000 Angers", 655, 50],
    ["B-019", "Madame", "Inès", "Barreau", "8 place du Puits, 49100 Angers", 810, 90],
    ["B-027", "Madame", "Noémie", "Lefèvre", "17 allée des Mésanges, 49100 Angers", 718, 65],
    ["B-031", "Monsieur", "Yanis", "Costa", "22 rue du Four, 49000 Angers", 590, 45],
):
    book.active.append(row)
book.save("locataires.xlsx")
seal("modele.docx", "locataires.xlsx")
