// Keeps small things in this tab, for this person, so that they survive a reload.

import { person } from "./person.js";

let owner = person;
const keyOf = (kind, name) => `${kind} ${person} ${name}`;

/** Keeps a value, or forgets it if it is null. If storage is off or full, the page works without. */
export function keep(kind, name, value) {
  try {
    sessionStorage.removeItem(keyOf(kind, name));
    if (value !== null && (owner || kind === "draft")) sessionStorage[keyOf(kind, name)] = JSON.stringify(value);
  } catch {}
}

export function kept(kind, name) {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(kind, name)));
  } catch {
    return null;
  }
}

/** Forgets all that others have left in this tab, but for text that they have not saved yet. */
export function forgetOthers() {
  try {
    const isLeftOver = (key) => key.split(" ")[1] !== owner && !key.startsWith("draft ");
    for (const key of Object.keys(sessionStorage).filter(isLeftOver)) sessionStorage.removeItem(key);
  } catch {}
}

addEventListener("someone-else", () => {
  owner = null;
  forgetOthers();
});
