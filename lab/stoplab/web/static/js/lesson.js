// Ties a lesson to its lab. The lesson works while the editor and the terminal are on their way.

import "./cells.js";
import { byId, on, tell } from "./dom.js";
import { showSide, showTab } from "./panes.js";
import { check, refresh } from "./progress.js";

const files = import("./files.js");
const terminal = import("./terminal.js");

async function run(command) {
  if (!(await (await files).flush())) return showSide("lab");
  showTab("terminal");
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
  refresh();
  (await files).refresh();
}
byId("screen").addEventListener("prompt", catchUp);
addEventListener("focus", catchUp);
