from pathlib import Path

from deskwork import assert_originals_intact, has_figure, kept
from pptx import Presentation
from pptx.chart.chart import Chart


def by_shop(chart: Chart) -> dict[str, float]:
    """The chart's totals, whether the shops are its categories or its series."""
    plot = chart.plots[0]
    sums = {series.name: sum(value or 0 for value in series.values) for series in plot.series}
    for place, name in enumerate(plot.categories):
        sums[name] = sum(series.values[place] or 0 for series in plot.series)
    return sums


assert_originals_intact()
assert Path("meeting.pptx").is_file(), "meeting.pptx is missing"
deck, expected = Presentation("meeting.pptx"), kept("expected")
assert 3 <= len(deck.slides) <= 5, f"there are {len(deck.slides)} slides"
assert all("FBF1DC" in slide.slide_layout.slide_master.element.xml for slide in deck.slides), "not on the template"
text = "\n".join(
    "".join(piece.text or "" for piece in paragraph.iter("{*}t"))
    for slide in deck.slides
    for paragraph in slide.element.iter("{*}p")
).lower()
for word in ("oven", "loyalty", "sunday"):
    assert word in text, f"the next step with {word!r} is missing"
assert "gareth" not in text and "lateness" not in text, "the private note is on a slide"
assert "your title here" not in text, "the template's sample title is left"
assert has_figure(text, sum(expected.values())), f"the total {sum(expected.values())} is missing"
charts = [by_shop(shape.chart) for slide in deck.slides for shape in slide.shapes if getattr(shape, "has_chart", False)]
assert any(expected.items() <= chart.items() for chart in charts), f"no editable chart shows {expected}: {charts}"
