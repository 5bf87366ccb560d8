from collections import Counter

from deskwork import read
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm
from sheets import rows

totals = Counter()
for day, shop, sales in rows("sales.csv")[1:]:
    if "2025-07" <= day < "2025-10":
        totals[shop] += int(sales)
deck = Presentation("template.pptx")
deck.slides[0].shapes.title.text = "Pebble Bakery Q3 review"
slide = deck.slides.add_slide(deck.slide_layouts[5])
slide.shapes.title.text = f"Q3 sales: {totals.total():,}"
data = CategoryChartData()
data.categories = list(totals)
data.add_series("Q3", list(totals.values()))
slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Cm(2), Cm(4), Cm(21), Cm(13), data)
slide = deck.slides.add_slide(deck.slide_layouts[1])
slide.shapes.title.text = "Next steps"
slide.placeholders[1].text = "\n".join(line[4:] for line in read("notes.txt").splitlines() if line.startswith("  - "))
deck.save("meeting.pptx")
print("The slides are in meeting.pptx.")
