"""Open a report's web page in Chromium, as on a phone and on a laptop, and list what is wrong.

python .ci/check_page.py report/report.html
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

WIDTHS = [360, 1280]
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
# Tables, printed output and drawings with no narrow version may scroll. Nothing else may.
FAULTS = """async () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const faults = [];
  const report = (fault, elements) => faults.push(...elements.map(each =>
    `${fault}: <${each.localName}> ${(each.alt ?? each.textContent).trim().slice(0, 60)}`));
  const box = element => element.getBoundingClientRect();
  const screen = document.documentElement.clientWidth;

  all("main details").forEach(each => { each.open = true; });
  await Promise.allSettled([...all("img").map(each => each.decode()), document.fonts.ready]);
  if (document.documentElement.scrollWidth > screen) faults.push("the page scrolls sideways");
  const scrolling = ".scroll, [data-language=output], .picture:has(picture > img:only-child)";
  const blocks = all(
    "header p, main :is(p, ul, ol, pre, math[display], .picture, .scroll, h1, h2)");
  report("clipped", blocks.filter(each => box(each).left < 0 || box(each).right > screen + 1
    || (each.scrollWidth > each.clientWidth + 1 && !each.matches(scrolling))));
  report("under the contents", blocks.filter(each => screen > 1200 &&
    box(each).left < box(document.querySelector("nav")).right));
  report("too small to read", all("picture img").filter(each =>
    box(each).width < 0.7 * each.naturalWidth));
  report("no picture", all("img").filter(each => !each.naturalWidth));
  report("no alt text", all("picture img").filter(each => !each.alt));
  if (all("math").length && ![...document.fonts].some(font => font.status === "loaded"))
    faults.push("the maths font does not load");

  const target = link => document.getElementById(decodeURIComponent(link.hash.slice(1)));
  report("leads nowhere", all("a[href^='#']").filter(link => !target(link)));
  report("repeated id", all("[id]").filter(each => document.getElementById(each.id) !== each));
  report("no link to itself", all("main :is(h1, h2, h3, figure[data-label])").filter(each =>
    ![...each.querySelectorAll("a")].some(link => target(link) === each)));
  return faults;
}"""


def faults(path: Path) -> list[str]:
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        sys.exit("Chromium is not on the PATH")
    found = []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser, args=QUIET)
        for width in WIDTHS:
            page = chromium.new_page(viewport={"width": width, "height": 800}, offline=True)
            page.goto(path.absolute().as_uri())
            found += [
                f"at {width} px, {fault}" for fault in page.evaluate(FAULTS) + _contents(page)
            ]
    return found


def _contents(page: Page) -> list[str]:
    """Follow a link from the middle of the contents, as a reader would."""
    links = page.locator("nav li:not(.part) a")  # a part is marked by its first chapter
    link = links.nth((links.count() - 1) // 2)
    if not link.is_visible():
        page.click("nav summary")
    link.click()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    in_sight = """heading => {
      const {x, y} = heading.getBoundingClientRect();
      return heading.contains(document.elementFromPoint(x + 5, y + 5));
    }"""
    checks = {
        "the contents do not mark the reader's place": link.get_attribute("aria-current"),
        "a link leaves its heading out of sight": any(
            each.evaluate(in_sight) for each in page.locator(":target").all()
        ),
    }
    return [fault for fault, passed in checks.items() if not passed]


if __name__ == "__main__":
    if wrong := faults(Path(sys.argv[1])):
        sys.exit("\n".join(wrong))
    print(f"The page is sound at {' and '.join(map(str, WIDTHS))} px")
