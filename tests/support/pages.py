"""The frame around every test page."""

HELPERS = """
const $ = (selector) => document.querySelector(selector);
const say = (text) => { $('#message').textContent = text; };
const get = (url) => fetch(url).then((response) => response.json());
const post = (url, body = {}) => fetch(url, {
  method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(body),
});
"""


def page(body: str, script: str = "", *, title: str = "Shop") -> str:
    """A whole document. Its scripts can use `$`, `get`, `post`, and `say` to show a message."""
    return f"""<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{title}</title><script>{HELPERS}</script></head>
<body>
<h1>{title}</h1>
{body}
<p id="message"></p>
<script>{script}</script>
</body>
</html>"""


def button(name: str, on_click: str, script: str = "") -> str:
    """A page with one button. `on_click` is the body of an async function."""
    handler = f"$('button').addEventListener('click', async () => {{ {on_click} }});"
    return page(f"<button>{name}</button>", f"{script}\n{handler}")
