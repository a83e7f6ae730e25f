// Keeps what is typed into any form until the lab has accepted that form.

import { byId, on } from "./dom.js";
import { forget, keep, kept } from "./storage.js";

const { formPage, formOutcome } = document.documentElement.dataset;
const pathOf = (address) => new URL(address, location.href).pathname;
const keyOf = (form) => `${pathOf(formPage ?? location.href)} ${pathOf(form.getAttribute("action"))}`;
const isBox = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => (isBox(field) ? `${field.name}=${field.value}` : field.name);
// A comment that was typed beside a name is hidden with the names, like one that was saved.
const showsNames = new URL(formPage ?? "", location.href).searchParams.has("names");
const privateNameOf = (field) => showsNames && ["text", "comment"].includes(field.name) && `private ${field.name}`;
const valueOf = (field) => (isBox(field) ? field.checked : field.value);

function storedValueOf(field) {
  if (field.options) return ([...field.options].find((one) => one.defaultSelected) ?? field.options[0])?.value;
  return isBox(field) ? field.defaultChecked : field.defaultValue;
}

const FIELDS = ":is(input, select, textarea)[name]:not([type=hidden], [type=password], [type=file], [data-unkept])";

on("input", `form[method=post] ${FIELDS}`, ({ form, name }) => {
  const typed = kept("form", keyOf(form)) ?? {};
  for (const field of form.querySelectorAll(FIELDS)) {
    if (field.name !== name) continue;
    for (const key of [nameOf(field), privateNameOf(field)]) delete typed[key];
    // A refused form comes back with what was typed, so its values are not the stored ones.
    if (formPage || valueOf(field) !== storedValueOf(field)) typed[privateNameOf(field) || nameOf(field)] = valueOf(field);
  }
  keep("form", keyOf(form), Object.keys(typed).length ? typed : null);
});

/** Puts back what was typed and not sent. The form says so, since it would pass for saved. */
export function restoreForms(within) {
  for (const form of within.querySelectorAll("form[method=post]")) {
    const typed = kept("form", keyOf(form)) ?? {};
    const typedIn = (field) => typed[nameOf(field)] ?? typed[privateNameOf(field)] ?? storedValueOf(field);
    const isChanged = (field) => typedIn(field) !== storedValueOf(field);
    const fields = [...form.querySelectorAll(FIELDS)].filter(isChanged);
    for (const field of fields) {
      field[isBox(field) ? "checked" : "value"] = typedIn(field);
      field.dispatchEvent(new Event("change", { bubbles: true }));
    }
    if (!fields.length) continue;
    form.append(byId("unsent-form").content.cloneNode(true));
    form.closest("details")?.setAttribute("open", "");
  }
}

on("reset", "form[method=post]", (form) => {
  keep("form", keyOf(form), null);
  form.querySelector(".unsent")?.remove();
  setTimeout(() => form.dispatchEvent(new Event("change", { bubbles: true })));
});

on("submit", "form[method=post]", (form, event) => {
  // A second click is ignored: it would lose the first response, and a new account's cookie.
  if (Date.now() - form.dataset.sentAt < 3000) return event.preventDefault();
  form.dataset.sentAt = Date.now();
  // A preview or a question comes between some forms and their acceptance.
  keep("sent", "forms", [...((formPage && kept("sent", "forms")) || []), keyOf(form)]);
  if (form.matches("[action='/sign-out']")) forget("form");
  // Back cannot show the response to a form again, so it leads to the page that the form was on.
  if (formPage) history.replaceState(null, "", formPage);
});

const sent = kept("sent", "forms") ?? [];
if (formOutcome === "accepted") for (const key of sent.splice(0)) keep("form", key, null);
keep("sent", "forms", formOutcome === "refused" ? sent.slice(0, -1) : sent);
