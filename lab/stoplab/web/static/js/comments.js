// The lesson's tab of comments, where a learner reads and answers them. The server draws it.

import { byId, on, tell } from "./dom.js";
import { restoreForms } from "./forms.js";
import { call, facts } from "./lab.js";
import { showTab, shownTab } from "./panes.js";

async function showComments() {
  if (shownTab() !== "comments") return;
  const part = byId("comments-part");
  try {
    part.innerHTML = (await call("GET", "/account/comments", { query: { module: facts.module } })).html;
    restoreForms(part);
    if (document.querySelector(".new-comments a")?.dataset.modules === facts.module) byId("new-comments").innerHTML = "";
  } catch (error) {
    tell(error.message);
  }
}

addEventListener("tab", showComments);

// Comments on another module have no place in this tab, so the link then leads to their page.
on("click", ".new-comments a", (link, event) => {
  if (!link.dataset.modules.split(" ").includes(facts.module)) return;
  event.preventDefault();
  byId("comments-tab").hidden = false;
  if (shownTab() === "comments") showComments();
  showTab("comments");
  byId("comments").focus({ preventScroll: true });
  byId("comments").scrollTo(0, 0);
});

on("submit", "#comments form", async (form, event) => {
  event.preventDefault();
  const thread = form.closest(".thread").id;
  try {
    const body = new URLSearchParams({ text: form.elements.text.value });
    tell((await call("POST", new URL(form.action).pathname, { body })).message);
    form.reset();
    await showComments();
    byId(thread)?.focus();
  } catch (error) {
    tell(error.message);
  }
});
