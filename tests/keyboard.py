"""Works a page in a browser as someone without a mouse would."""

_IS_IN_SIGHT = """() => {
    const box = document.activeElement.getClientRects()[0], bar = document.querySelector(".bar");
    if (document.activeElement.matches("body, .skip, .bar *")) return true;
    const edge = bar.getBoundingClientRect();
    return box.top < innerHeight && (box.bottom <= edge.top || box.bottom > edge.bottom + 8);
}"""


def tab_to(page, target, key="Tab"):
    """Press the key until the target has the focus. No stop on the way may be hidden."""
    for _ in range(400):
        page.keyboard.press(key)
        assert page.evaluate(_IS_IN_SIGHT), page.evaluate("document.activeElement.outerHTML")[:200]
        # Looked up each time, since a live page puts new elements in the place of its old ones.
        if target.first.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"the keyboard does not reach {target}")


def copied_command(page):
    """What Tab, Ctrl+A and Ctrl+C get of the page's first command."""
    page.context.grant_permissions(["clipboard-read"])
    tab_to(page, page.locator("textarea.command"))
    page.keyboard.press("Control+A")
    page.keyboard.press("Control+C")
    return page.evaluate("navigator.clipboard.readText()")
