// Small ways with the page that several modules share.

export const byId = (id) => document.getElementById(id);

/** Also for elements that arrive later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** To a screen reader. */
export function announce(text) {
  const line = document.createElement("p");
  line.textContent = text;
  byId("announcer").replaceChildren(line);
}

let fading;

/** To everyone. */
export function tell(text) {
  announce(text);
  Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => (byId("toast").hidden = true), 7000);
}
