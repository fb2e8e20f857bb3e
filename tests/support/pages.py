"""Walking the pages in a browser, and measuring them."""

from urllib.parse import urlsplit

PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
_DOWNLOADS = ("/api/", "/cases/file")
_LINKS = "links => links.map(a => a.getAttribute('href'))"
_OFF_SCREEN = """() => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  const hasFallen = (element) => {
    const box = element.getBoundingClientRect();
    const isScroller = getComputedStyle(element).overflowX !== "visible";
    const hides = isScroller && element.scrollWidth > element.clientWidth + 1;
    return box.width > 1 && (box.right > innerWidth + 1 || box.left < -1
      || hides && !element.matches("input, select, svg"));
  };
  return [...document.querySelectorAll("body *:not(svg *)")].filter(hasFallen)
    .slice(0, 3).map((element) => element.outerHTML.slice(0, 160));
}"""


def off_screen(page):
    """The first elements that pass the screen's edge, or hide a part in a sideways scroller."""
    return page.evaluate(_OFF_SCREEN)


def walk(page, *starts, adding=""):
    """Open one page of each kind that links lead to, and yield its address while it is open."""
    waiting, seen = list(starts), set()
    for place, address in enumerate(waiting):
        parts = urlsplit(address)
        _, section, *rest = parts.path.split("/")
        kind = (section, len(rest), *rest[1:])
        if (kind in seen and place >= len(starts)) or parts.path.startswith(_DOWNLOADS):
            continue
        seen.add(kind)
        assert page.goto(f"{parts.path}?{parts.query}&{adding}").ok, address
        yield address
        waiting += page.eval_on_selector_all("a[href^='/']", _LINKS)
