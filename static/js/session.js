// When the session has ended, asks for the password over the page, so that nothing on it is lost.

const template = document.getElementById("session-ended");
const pageHeaders = () => JSON.parse(document.body.getAttribute("hx-headers") ?? "{}");

/** Give the page's forms the present CSRF token, if the browser is signed in as the page's user. */
function adopt({ user, token }) {
  const headers = pageHeaders();
  if (user !== headers["X-Page-User"]) return false;
  document.body.setAttribute("hx-headers", JSON.stringify({ ...headers, "X-CSRFToken": token }));
  for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = token;
  return true;
}

async function signIn(form) {
  const { token } = await (await fetch(form.action)).json();
  const headers = { "X-CSRFToken": token };
  const response = await fetch(form.action, { method: "POST", headers, body: new FormData(form) });
  if (response.status === 429) return { problem: "Too many failed sign-ins. Try again later." };
  return response.json();
}

async function renew() {
  const dialog = document.importNode(template.content.firstElementChild, true);
  const form = dialog.querySelector("form");
  if (adopt(await (await fetch(form.action)).json())) return true;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const session = await signIn(form).catch(() => ({ problem: "That did not work. Try again." }));
    if (adopt(session)) return dialog.close("signed in");
    Object.assign(form.querySelector(".notice"), { textContent: session.problem, hidden: false });
    form.password.select();
  });
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed));
  dialog.remove();
  return dialog.returnValue === "signed in";
}

let renewal;

/** For a script whose answer has the header X-Session-Ended. Resolves to whether to send again. */
export function signInAgain() {
  renewal ??= renew().finally(() => (renewal = null));
  return renewal;
}

const waiting = new Set();

document.addEventListener("htmx:beforeOnLoad", async (event) => {
  const { xhr, requestConfig } = event.detail;
  const { elt, verb, path, formData, headers, triggeringEvent } = requestConfig;
  if (!template || !xhr.getResponseHeader("X-Session-Ended") || headers["X-Sent-Again"]) return;
  event.preventDefault();
  if (waiting.has(elt)) return; // a poll goes on meanwhile
  waiting.add(elt);
  if (!(await signInAgain().finally(() => waiting.delete(elt)))) return;
  if (formData.has("csrfmiddlewaretoken")) formData.set("csrfmiddlewaretoken", pageHeaders()["X-CSRFToken"]);
  htmx.ajax(verb, path, { source: elt, event: triggeringEvent, values: formData, headers: { "X-Sent-Again": "true" } });
});
