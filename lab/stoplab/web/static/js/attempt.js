// An attempt's page: keys that lead to its neighbours, and a comment's form beside its line.

import { byId, on } from "./dom.js";

const box = byId("new-comment");
const fields = box?.querySelector("form").elements;

document.addEventListener("keydown", (event) => {
  const isModified = event.ctrlKey || event.altKey || event.metaKey || event.shiftKey;
  if (isModified || event.target.closest("input, select, textarea, dialog, pre[tabindex]")) return;
  const links = [...document.querySelectorAll("[aria-keyshortcuts]")];
  links.find((link) => link.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase())?.click();
});

/** Moves the form below the line that it names, or back to the end of the code. */
function placeForm() {
  const listings = [...document.querySelectorAll(".listing")];
  const listing = listings.find((one) => one.dataset.path === fields.path?.value) ?? listings[0];
  const line = listing?.querySelector(`[data-number="${Number(fields.line.value)}"]`);
  const next = line?.nextElementSibling;
  if (line) (next?.matches(".thread") ? next : line).after(box);
  else byId("comment-home").append(box);
  box.closest("details")?.setAttribute("open", "");
}

if (box) {
  on("click", ".line-number", (number) => {
    const place = { line: number.textContent, path: number.closest(".listing").dataset.path };
    for (const [name, value] of Object.entries(place)) {
      if (fields[name]) fields[name].value = value;
      fields[name]?.dispatchEvent(new Event("input", { bubbles: true }));
    }
    placeForm();
    fields.text.focus();
  });
  on("reset", "#new-comment form", () => setTimeout(placeForm));
  placeForm();
}
