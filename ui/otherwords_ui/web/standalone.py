"""One HTML file that shows an exploration with no server, using the page's own modules."""

import base64
import html
import json
import re

import jinja2

from otherwords_ui.assets import STYLES, read_asset

_IMPORT = re.compile(r'from "\./([\w-]+\.js)"')


def standalone_page(title: str, exploration_json: str) -> str:
    values = {
        "title": html.escape(title),
        "styles": "".join(read_asset(f"css/{name}.css") for name in STYLES),
        "chat": read_asset("html/chat.html"),
        "inspector": read_asset("html/inspector.html"),
        "modules": json.dumps({"imports": _modules("standalone.js")}),
        # With no "<" in it, no text can end the element that holds it.
        "exploration": exploration_json.replace("<", "\\u003c"),
    }
    return jinja2.Environment().from_string(read_asset("html/standalone.html")).render(values)


def _modules(entry: str) -> dict[str, str]:
    """An import map with a module, and all that it imports, as data URLs."""
    found: dict[str, str] = {}
    pending = [entry]
    while pending:
        if (name := pending.pop()) not in found:
            source = read_asset(f"js/{name}")
            pending += _IMPORT.findall(source)
            encoded = base64.b64encode(_IMPORT.sub(r'from "\1"', source).encode()).decode()
            found[name] = f"data:text/javascript;charset=utf-8;base64,{encoded}"
    return found
