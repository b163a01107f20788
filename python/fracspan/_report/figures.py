"""Converts drawings to images that a page embeds."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as MatplotlibFigure

from fracspan._report.content import Figure

MAX_FIGURE_COUNT = 12  # Of one kind on a page.
_WIDTH_INCHES = 9.0
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "svg.fonttype": "none",  # The browser draws the text, with a font that has its characters.
    "svg.hashsalt": "fracspan",  # Equal results give identical files.
}


def render_figure(
    draw: Callable[[Axes], object], caption: str, title: str = "", height: float = 3.0
) -> Figure:
    """Call `draw` on new axes of `height` inches, independently of pyplot and the user's style."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = MatplotlibFigure((_WIDTH_INCHES, height), layout="constrained")
        ax = figure.add_subplot()
        draw(ax)
        # As pixels, a dense line has a size that does not depend on the number of its points.
        for line in ax.lines:
            line.set_rasterized(len(line.get_xydata()) > 1000)  # type: ignore[arg-type]
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    data_uri = f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
    return Figure(caption, data_uri, title)
