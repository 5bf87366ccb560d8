import re

from deskwork import has_figure, report
from sites import address

text = report()
assert has_figure(text, 68.5 * 2.5), "the two cars cost 171,25 € together"
assert re.search(r"Bat[aá]n\D{0,12}27", text, re.I), "the office is at calle del Batán, 27"
assert address("town") in text, "the answer has no link"
for path in ("/noticias/correccion", "/noticias/ordenanza", "/noticias/traslado"):
    assert path in text, f"{path} is not cited"
