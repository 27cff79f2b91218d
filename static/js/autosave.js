// Saves an assignment's answer at every change, and before any link leads away from it.

import { signInAgain } from "./session.js";

const PAUSE_MS = 700;
const form = document.querySelector("form[data-autosave]");
const status = form.querySelector("[data-saved]");

const contents = () => new URLSearchParams(new FormData(form)).toString();
let saved = contents();
let saving = Promise.resolve(true);
let unfinished = 0;
let timer;

async function send() {
  const sent = contents();
  if (sent === saved) return true;
  const request = { method: "POST", body: new URLSearchParams(sent), keepalive: true, redirect: "error" };
  const answer = await fetch(form.dataset.autosave, request).catch(() => null);
  if (answer?.headers.has("X-Session-Ended") && (await signInAgain())) return send();
  const explained = answer?.headers.get("Content-Type")?.startsWith("text/plain");
  const isSaved = Boolean(answer?.ok);
  status.textContent = explained ? await answer.text() : "Not saved. Check your connection, then press Save and continue.";
  status.className = isSaved ? "muted small centre" : "notice error";
  if (isSaved) saved = sent;
  return isSaved;
}

// One at a time, so that an earlier answer cannot arrive after a later one.
function save() {
  clearTimeout(timer);
  unfinished++;
  return (saving = saving.then(send).finally(() => unfinished--));
}

form.addEventListener("change", save);
form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(save, PAUSE_MS);
});
form.addEventListener("submit", async (event) => {
  clearTimeout(timer);
  saved = contents();
  if (!unfinished) return;
  event.preventDefault();
  await saving;
  setTimeout(() => form.requestSubmit(event.submitter));
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([href^='#'])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || contents() === saved) return;
  event.preventDefault();
  if ((await save()) || confirm("This answer could not be saved. Leave it all the same?")) location.assign(link.href);
});

// A tab that closes cannot wait its turn.
document.addEventListener("visibilitychange", () => document.hidden && send());
