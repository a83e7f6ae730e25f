import pytest
from axe_playwright_python.base import AXE_SCRIPT

from stoplab.web.preferences import PREFERENCES

from tests.showroom import every_page, showroom

pytestmark = pytest.mark.chromium
THEMES = [theme for theme in PREFERENCES["theme"][1] if theme != "auto"]
# The first theme gets every rule, including WCAG 2.2's. The others get the rules about colour, on
# each text whose place no earlier text has had. A place is all that a style can select it by.
IN_EVERY_THEME = """async ([themes, earlier]) => {
  const [found, quickly] = [[], { preload: false, resultTypes: ["violations"] }];
  const styling = /^(id|class|style|type|open|disabled|role|data-theme|aria-[cspi])/;
  const styledBy = ({ name }) => styling.test(name);
  const placeOf = (one) => one === document.body ? "" : placeOf(one.parentElement) + one.tagName
    + [...one.attributes].filter(styledBy).map(({ name, value }) => name + value);
  const hasText = (one) => one.value || [...one.childNodes].some((node) => node.nodeValue?.trim());
  const isShown = (one) => one.checkVisibility() && hasText(one);
  const shown = [...document.body.querySelectorAll("*")].filter(isShown).reverse();
  const texts = new Map(shown.map((one) => [placeOf(one), one]));
  for (const place of earlier) texts.delete(place);
  for (const theme of texts.size ? themes : themes.slice(0, 1)) {
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("preferences"));
    for (const _ of "12") await new Promise(requestAnimationFrame);
    // The terminal draws its rows again in each theme.
    const coloured = [...texts.values(), ...document.querySelectorAll("#screen")];
    const [context, options] = theme === themes[0]
      ? [document, { rules: { "target-size": { enabled: true } } }]
      : [coloured.filter((one) => one.isConnected),
         { runOnly: ["color-contrast", "link-in-text-block"] }];
    const { violations } = await axe.run(context, { ...options, ...quickly });
    found.push(...violations.map((one) => `${theme}: ${one.id}: ${one.nodes[0].html}`));
  }
  return [found, [...earlier, ...texts.keys()]];
}"""
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def test_axe_finds_nothing_on_any_page_in_any_theme_and_all_fit_a_phone(tmp_path, new_page, module):
    page, found, places = new_page(), {}, []
    with showroom(tmp_path, module) as shell:
        for name in every_page(shell, page, module):
            page.evaluate(AXE_SCRIPT)
            found[name], places = page.evaluate(IN_EVERY_THEME, [THEMES, places])
            page.set_viewport_size({"width": 360, "height": 740})
            found[name] += ["too wide"] * page.evaluate(TOO_WIDE)
            page.set_viewport_size({"width": 1366, "height": 800})
    assert len(found) > 30
    faults = [f"{name}, {one}" for name in found for one in found[name]]
    assert not faults, "\n".join(faults)
