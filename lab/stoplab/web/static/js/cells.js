// Saves what is put in a lesson's cells, and shows the server's verdict.

import { on } from "./dom.js";
import { call } from "./lab.js";

let saving = Promise.resolve(); // Answers are saved in order, so the last one stays.

function save(cell, text) {
  const verdict = cell.querySelector(".verdict");
  saving = saving
    .then(() => call("PUT", `cells/${cell.dataset.cell}`, { body: { text } }))
    .then((answer) => (verdict.innerHTML = answer.verdict))
    .catch((error) => {
      verdict.textContent = error.message;
      if (error.passing) setTimeout(() => save(cell, valueOf(cell)), 5000);
    });
}

const valueOf = (cell) => cell.querySelector("select, [type=text], :checked").value;

on("change", "[data-cell]", (cell) => save(cell, valueOf(cell)));
on("click", "[data-shows]", (button) => {
  const cell = button.closest("[data-cell]");
  const input = cell.querySelector("input");
  input.focus();
  save(cell, (input.value = button.dataset.shows));
});
