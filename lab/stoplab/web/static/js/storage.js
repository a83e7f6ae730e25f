// Keeps small things in this tab, for this person, so that they survive a reload.

import { person } from "./person.js";

let owner = person;
const keyOf = (kind, name) => `${kind} ${person} ${name}`;

/** Keeps a value, or forgets it if it is null. If storage is off or full, the page works without. */
export function keep(kind, name, value) {
  try {
    sessionStorage.removeItem(keyOf(kind, name));
    if (value !== null && (owner !== null || kind === "draft")) sessionStorage[keyOf(kind, name)] = JSON.stringify(value);
  } catch {}
}

export function kept(kind, name) {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(kind, name)));
  } catch {
    return null;
  }
}

function forgetWhere(isLeftOver) {
  try {
    for (const key of Object.keys(sessionStorage)) if (isLeftOver(...key.split(" "))) sessionStorage.removeItem(key);
  } catch {}
}

export const forget = (kind) => forgetWhere((one) => one === kind);

/**
 * Forgets all that others have left in this tab, but for text that they have not saved yet.
 * Their forms wait until someone else signs in, since their own sign-in may only have expired.
 */
export function forgetOthers() {
  forgetWhere((kind, whose) => whose !== owner && kind !== "draft" && !(kind === "form" && owner === ""));
}

addEventListener("someone-else", () => {
  owner = null;
  forgetOthers();
});
