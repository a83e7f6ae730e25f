// A page belongs to the person it was opened for. Once anyone else is signed in, it closes.

export const { person } = document.documentElement.dataset;

function close() {
  if (document.body.matches(".closed")) return;
  document.body.classList.add("closed");
  document.body.append(document.getElementById("someone-else").content);
  dispatchEvent(new Event("someone-else"));
}

/** As `fetch`, but the lab answers only if that same person is still the one signed in. */
export async function ask(address, options) {
  const url = new URL(address, location.href);
  url.searchParams.set("as", person);
  const answer = await fetch(url, options);
  if (answer.status === 409) close();
  return answer;
}

// The lab's refusal keeps new things from this page. This also hides what it already shows.
if (person) {
  const tabs = new BroadcastChannel("signed-in");
  tabs.onmessage = ({ data }) => data !== person && close();
  tabs.postMessage(person);
}
