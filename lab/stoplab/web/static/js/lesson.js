// Connects a lesson to its lab. The lesson works while the editor and the terminal are loading.

import "./cells.js";
import { byId, on, tell } from "./dom.js";
import { words } from "./lab.js";
import { showSide, showTab } from "./panes.js";
import { check, refresh } from "./progress.js";

const files = import("./files.js");
const terminal = import("./terminal.js");
Promise.all([files, terminal]).catch(() => {
  Object.assign(byId("trouble"), { textContent: words.unloaded, hidden: false });
});
let isChecking = false;

async function run(command) {
  if (!(await (await files).flush())) return showSide("lab");
  showTab("terminal");
  isChecking = command.startsWith("lab check");
  (await terminal).run(command);
}

on("click", "[data-run]", (button) => run(button.closest(".snippet").querySelector("code").textContent));
on("click", "#run-program", () => run("lab run"));
on("click", "#stop", async () => (await terminal).stop());
on("click", "#check", async () => (await (await files).flush()) && check());

on("click", "[data-put]", async (button) => {
  const code = button.closest(".snippet").querySelector("code").textContent;
  showSide("lab");
  tell(await (await files).put(code, JSON.parse(button.dataset.put)));
});

// A command or another tab may have changed files and marks.
async function catchUp() {
  files.then((loaded) => loaded.refresh());
  await refresh();
}
byId("screen").addEventListener("prompt", async () => {
  const hasChecked = isChecking;
  isChecking = false;
  await catchUp();
  // A report is longer than the terminal is high, so its start has scrolled away there.
  if (hasChecked && byId("report-tab").matches(".fresh")) showTab("report");
});
addEventListener("focus", catchUp);
