// A page belongs to the person it was opened for. Once anyone else is signed in, it closes.

export const { person } = document.documentElement.dataset;

function close() {
  if (document.body.matches(".closed")) return;
  document.body.classList.add("closed");
  document.body.append(document.getElementById("someone-else").content);
  dispatchEvent(new Event("someone-else"));
}

/** Works like `fetch`, but the lab answers only while the same person is signed in. */
export async function ask(address, options) {
  const url = new URL(address, location.href);
  url.searchParams.set("as", person);
  const answer = await fetch(url, options);
  if (answer.status === 409) close();
  return answer;
}

// The lab already refuses this page's requests. This also hides what the page is showing.
if (person) {
  const tabs = new BroadcastChannel("signed-in");
  tabs.onmessage = ({ data }) => data !== person && close();
  tabs.postMessage(person);
}
