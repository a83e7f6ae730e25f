import pytest
from axe_playwright_python.base import AXE_SCRIPT

from stoplab.web.preferences import PREFERENCES

from tests.showroom import every_page, showroom

pytestmark = pytest.mark.chromium
THEMES = [theme for theme in PREFERENCES["theme"][1] if theme != "auto"]
# The first theme gets every rule, including WCAG 2.2's. The others get the rules about colour.
IN_EVERY_THEME = """async ([themes, coloured]) => {
  const [found, quickly] = [[], { preload: false, resultTypes: ["violations"] }];
  for (const theme of themes) {
    document.documentElement.dataset.theme = theme;
    dispatchEvent(new Event("preferences"));
    for (const _ of "12") await new Promise(requestAnimationFrame);
    const options = theme === themes[0]
      ? { rules: { "target-size": { enabled: true } } }
      : { runOnly: ["color-contrast", "link-in-text-block"] };
    const { violations } = await axe.run(theme === themes[0] ? document : coloured,
      { ...options, ...quickly });
    found.push(...violations.map((one) => `${theme}: ${one.id}: ${one.nodes[0].html}`));
  }
  return found;
}"""
# Later states of a page that has been through every theme: only this part of each has changed.
NEW_ON = dict.fromkeys(("terminal", "run", "report"), "#workspace, #steps") | {
    "lesson-unbegun": ".top, .introduction, .invitation"
}
TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def test_axe_finds_nothing_on_any_page_in_any_theme_and_all_fit_a_phone(tmp_path, new_page, module):
    page, found = new_page(), {}
    with showroom(tmp_path, module) as shell:
        for name in every_page(shell, page, module):
            page.evaluate(AXE_SCRIPT)
            found[name] = page.evaluate(IN_EVERY_THEME, [THEMES, NEW_ON.get(name, "html")])
            page.set_viewport_size({"width": 360, "height": 740})
            found[name] += ["too wide"] * page.evaluate(TOO_WIDE)
            page.set_viewport_size({"width": 1366, "height": 800})
    assert len(found) > 30
    faults = [f"{name}, {one}" for name in found for one in found[name]]
    assert not faults, "\n".join(faults)
