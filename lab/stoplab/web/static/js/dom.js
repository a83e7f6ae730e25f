// Small DOM functions that several scripts use.

export const byId = (id) => document.getElementById(id);

/** Handles an event on matching elements, including those added later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** Announces a message to a screen reader. */
export function announce(text) {
  const line = document.createElement("p");
  line.textContent = text;
  byId("announcer").replaceChildren(line);
}

let fading;

/** Shows a brief message on the page. */
export function tell(text) {
  announce(text);
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => (byId("toast").hidden = true), 7000);
}
