// The tab that lists a learner's attempts and compares them. The server draws it.

import { byId, on } from "./dom.js";
import { call, language } from "./lab.js";
import { nameOf, state } from "./state.js";

let asked = 0;
let compared = {};

export async function showHistory(chosen = compared) {
  compared = chosen;
  if (byId("history").hidden) return;
  const turn = ++asked;
  const query = { ...compared, program: nameOf(state.program) };
  const answer = await call("GET", "history", { query }).catch((error) => error);
  if (turn !== asked) return;
  const focused = document.activeElement.closest("#history-part [id]")?.id;
  if (answer.html) byId("history-part").innerHTML = answer.html;
  else byId("history-part").textContent = answer.message;
  showTimes(byId("history-part"));
  byId(focused)?.focus();
}

/** Says each time as the learner's own clock does. */
export function showTimes(part) {
  for (const time of part.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  }
}

addEventListener("versions", () => showHistory());
on("change", "#compared", (form) => showHistory(Object.fromEntries(new FormData(form))));
on("click", "[data-compare]", async (button) => {
  await showHistory({ from: button.dataset.compare });
  byId("compared")?.elements.from.focus();
});
