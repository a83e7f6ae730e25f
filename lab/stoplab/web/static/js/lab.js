// This page's settings from the server, and the functions that call the server.

import { byId } from "./dom.js";
import { ask, person } from "./person.js";

export const facts = byId("workspace").dataset;
export const words = JSON.parse(byId("words").textContent);
export const language = document.documentElement.lang;

/** A path is this module's, unless it begins with a slash. */
function addressOf(path, query) {
  const base = path.startsWith("/") ? "" : `/modules/${encodeURIComponent(facts.module)}/`;
  return `${base}${path}?${new URLSearchParams({ ...query, lang: language })}`;
}

export const listen = (path) => new EventSource(addressOf(path, { as: person }));

/** Calls the server. An error's message is for the learner, and `passing` means try again. */
export async function call(method, path, { query, body, isRepeat = false } = {}) {
  let answer, data;
  try {
    answer = await ask(addressOf(path, query), {
      method,
      headers: { Accept: "application/json", "X-CSRFToken": facts.csrf },
      body: body instanceof URLSearchParams ? body : body && JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    });
    data = await answer.json();
  } catch {
    throw Object.assign(new Error(words.unsent), { passing: true, offline: true });
  }
  if (data.csrf && !isRepeat) {
    facts.csrf = data.csrf; // They have signed in again since the page was opened.
    for (const field of document.getElementsByName("csrf_token")) field.value = data.csrf;
    return call(method, path, { query, body, isRepeat: true });
  }
  if (answer.ok) return data;
  const isSignedOut = answer.status === 401;
  throw Object.assign(new Error(data.error), { passing: isSignedOut || answer.status >= 500, isSignedOut });
}
