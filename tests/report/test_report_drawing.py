from xml.etree import ElementTree

import pytest

from clgauge.report.document import Curve, Pen, Plot, Scale
from clgauge.report.figures.drawing import draw


@pytest.mark.parametrize(
    ("lengths", "labels"),
    [
        ([1000, 2**23, 2**30], ["1,000", "8 Mi", "1 Gi"]),
        ([1000, 2**27 + 5, 2**30], ["1,000", "134 M", "1.07 G"]),
    ],
)
def test_an_axis_has_one_kind_of_prefix(lengths, labels):
    plot = Plot("", Scale("Length", "steps"), Scale("GB/s"), [Curve("", Pen("black"), lengths, [1, 2, 3])])
    drawing = ElementTree.fromstring(draw(plot, 10, "serif"))
    words = [text.text for text in drawing.iter("{http://www.w3.org/2000/svg}text")]
    assert words[: words.index("Length")] == labels
