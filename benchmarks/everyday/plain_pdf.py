"""Writes PDFs of plain text, for the jobs' starting files."""

import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _names(**entries: str) -> DictionaryObject:
    return DictionaryObject({NameObject(f"/{key}"): NameObject(f"/{value}") for key, value in entries.items()})


def pdf(*pages: list[str]) -> bytes:
    """An A4 document with these lines on each page. A tab starts a new column."""
    writer = PdfWriter()
    font = _names(Type="Font", Subtype="Type1", BaseFont="Helvetica", Encoding="WinAnsiEncoding")
    for lines in pages:
        page = writer.add_blank_page(595, 842)
        fonts = DictionaryObject({NameObject("/F1"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        drawn = [
            f"BT /F1 11 Tf {left} {780 - 18 * number} Td <{cell.encode('cp1252').hex()}> Tj ET"
            for number, line in enumerate(lines)
            for left, cell in zip((50, 290, 380, 470), line.split("\t"), strict=False)
        ]
        stream = DecodedStreamObject()
        stream.set_data("\n".join(drawn).encode())
        page.replace_contents(stream)
    output = io.BytesIO()
    writer.write(output)
    return output.getvalue()
