"""The chart's parts of a page."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

VERSION = 1  # of a chart's data, which a results folder keeps
# They become one module, so each may use the names of the others. Only the last touches the page as it loads.
SCRIPTS = ("times.js", "plan.js", "view.js", "words.js", "marks.js", "painter.js", "gestures.js", "chart.js", "page.js")


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


@cache
def _script() -> str:
    return "\n".join(map(_read, SCRIPTS))


def is_usable(data: str) -> bool:
    """Whether saved data are of this version, and not cut off."""
    return data.startswith(f'{{"version":{VERSION},') and data.endswith("}\n")


def script_policy() -> str:
    """The part of a content security policy that lets the chart's script run, and no other."""
    digest = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    return f"script-src 'sha256-{digest}'"


def style() -> str:
    return _read("chart.css")


def shared() -> str:
    """What all charts of a page need, once."""
    return f"{_read('chart.html')}<script type=module>{_script()}</script>\n"


def element(data: str) -> str:
    # In JSON a `<` can only be part of a string. Without one, no name can end the script element.
    inert = data.replace("<", "\\u003c")
    return (
        f'<div class=gantt><script type="application/json">{inert}</script>'
        "<noscript>The Gantt chart needs JavaScript.</noscript></div>"
    )
