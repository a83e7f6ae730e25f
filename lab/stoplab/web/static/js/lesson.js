// Connects a lesson to its lab. The lesson works while the editor and the terminal are loading.

import "./cells.js";
import "./comments.js";
import { byId, on, tell } from "./dom.js";
import { showHistory } from "./history.js";
import { words } from "./lab.js";
import { enlargeTerminal, showTab } from "./panes.js";
import { focusStep, openAtPlace } from "./place.js";
import { check, latestFromElsewhere, refresh } from "./progress.js";
import { isMissing, nameOf, state } from "./state.js";

const files = import("./files.js");
const terminal = import("./terminal.js");
Promise.all([files, terminal, import("./file_actions.js")]).catch(() => (byId("incomplete").hidden = false));

/** Brings the editor and the workspace into step. Throws if the workspace would not run what the page shows. */
async function requireSaved() {
  if (!(await (await files).refresh())) throw state.trouble ?? new Error(words.chooseText);
  if (isMissing(state.program) && isMissing(state.path)) {
    throw new Error(words.missing.replace("{name}", () => nameOf(state.program)));
  }
}

let isFromLesson = false;

async function run(command, { fromLesson = false } = {}) {
  showTab("lab");
  isFromLesson = fromLesson;
  try {
    await requireSaved();
    (await terminal).run(command);
  } catch (error) {
    tell(error.message);
  }
}

on("click", "[data-run]", (button) => {
  const command = button.closest(".snippet").querySelector("code").textContent;
  if (command === "lab check") check(requireSaved);
  else run(command, { fromLesson: true });
});
on("click", "#run-program", () => run("lab run"));
on("click", "#stop", async () => (await terminal).stop());
on("click", "#check, [data-check]", () => check(requireSaved));

on("click", "[data-put]", async (button) => {
  if (button.closest(".passed")) return tell(words.stepDone);
  const code = button.closest(".snippet").querySelector("code").textContent;
  showTab("lab");
  tell(await (await files).put(code, JSON.parse(button.dataset.put)));
});
on("click", "[data-line]", async (link, event) => {
  event.preventDefault();
  showTab("lab");
  (await files).showLine(link.dataset.file, Number(link.dataset.line));
});
on("click", "#syntax", async (button) => (await files).showLine(nameOf(state.path), Number(button.value)));
on("click", "#to-step", (_link, event) => {
  event.preventDefault();
  showTab("lesson");
  focusStep();
});

// A command or another tab may have changed files and marks.
async function catchUp() {
  await Promise.all([files.then((loaded) => loaded.refresh()), refresh()]);
}
byId("screen").addEventListener("prompt", async ({ detail }) => {
  // The lesson goes on to talk about this output, so its start must be in sight.
  if (isFromLesson && detail.hasScrolled) enlargeTerminal(true);
  isFromLesson = false;
  const before = latestFromElsewhere();
  await catchUp();
  // A report is longer than the terminal is high, so its start has scrolled away there.
  if (![before, null].includes(latestFromElsewhere())) showTab("report");
});
addEventListener("focus", catchUp);
addEventListener("tab", async () => {
  if (!byId("history").hidden) await (await files).flush();
  showHistory({});
});
openAtPlace();
