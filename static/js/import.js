// The import page. The browser keeps the files and sends them for each step, so that the
// server never holds an original between the preview and the confirmation.

import { chosenFiles, droppedFiles } from "./dropped-files.js";
import { signInAgain } from "./session.js";
import { heldFiles, showMasks } from "./upload/masks.js";
import { FROM_A_SCRIPT } from "./upload/sending.js";

const form = document.getElementById("import");
const [outcome, progress, bar, failure, chosen] = ["outcome", "progress", "bar", "failure", "chosen"].map(
  (part) => document.getElementById(`import-${part}`),
);
const masks = document.getElementById("import-masks");
const RESUME = "Importing the same files again carries on from where it stopped.";

let files = [];
let request = null;
const mappedByHand = new Set(); // only these are remembered for the next import

function fail(message) {
  failure.textContent = message;
  failure.hidden = false;
}

function choose(found) {
  if (!found.length) return;
  request?.abort();
  files = found;
  mappedByHand.clear();
  outcome.replaceChildren();
  masks.replaceChildren();
  const bytes = files.reduce((sum, { file }) => sum + file.size, 0);
  const count = files.length === 1 ? "1 file" : `${files.length.toLocaleString()} files`;
  chosen.textContent = `${count}, ${(bytes / 2 ** 20).toFixed(1)} MB`;
  const limit = Number(form.dataset.maxBytes);
  if (bytes > limit) fail(`The page takes ${limit / 2 ** 30} GB at a time. Import the files in parts.`);
  else send(new FormData(form));
}

function showProgress(label, done, total) {
  const text = progress.querySelector("label");
  if (text.textContent !== label) text.textContent = label;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

/** `sources` gives each masked image's file, as its own collection names it. */
function offerMasks(sources) {
  const byName = Map.groupBy(files, ({ path }) => path.split("/").pop());
  const zips = files.filter(({ path }) => /\.zip$/i.test(path));
  for (const [token, name] of Object.entries(sources)) {
    const named = byName.get(name.split("/").pop())?.filter(({ path }) => path.endsWith(name));
    const held = (named?.length ? named : zips).map(({ file }) => file);
    if (held.length) heldFiles.set(token, held);
  }
  masks.dataset.masks = outcome.querySelector("[data-masks-at]")?.dataset.masksAt ?? "";
  if (masks.dataset.masks) showMasks(masks).catch(({ message }) => fail(message));
}

function send(body) {
  for (const name of [...body.keys()]) {
    if (name.startsWith("column:") && !mappedByHand.has(name)) body.delete(name);
  }
  const importing = body.has("confirmed");
  body.set("index", new Blob([JSON.stringify(files.map(({ path, file }) => [path, file.size]))]));
  body.set("bundle", new Blob(files.map(({ file }) => file)));
  request = new XMLHttpRequest();
  let read = 0;
  let finished = false;

  function readUpdates({ target }) {
    if (!target.getResponseHeader("Content-Type")?.includes("ndjson")) return;
    const end = target.responseText.lastIndexOf("\n");
    if (end <= read) return;
    const update = JSON.parse(target.responseText.slice(read, end).split("\n").pop());
    read = end;
    finished = "html" in update;
    if (!finished) return showProgress(importing ? "Importing" : "Checking", update.done, update.total);
    outcome.innerHTML = update.html;
    offerMasks(update.masked);
  }

  request.upload.onprogress = ({ loaded, total }) => showProgress("Sending", loaded, total);
  request.upload.onload = () => showProgress("Reading");
  request.onprogress = request.onload = readUpdates;
  request.onerror = () => fail(`The connection was lost, or a file has changed. Choose the files again. ${RESUME}`);
  request.onabort = () => importing && fail(`Stopped. ${RESUME}`);
  request.onloadend = async ({ target }) => {
    progress.hidden = true;
    outcome.inert = false;
    window.onbeforeunload = null;
    if (finished) outcome.focus();
    else if (target.getResponseHeader("X-Session-Ended")) {
      if (!(await signInAgain())) return fail("Your session has ended. Sign in, and try again.");
      body.set("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
      send(body);
    } else if (target.status === 413) fail("That is too large for this server. Import the files in parts.");
    else if (target.status) fail(`That did not finish. Reload the page and try again. ${RESUME}`);
  };
  window.onbeforeunload = importing ? (event) => event.preventDefault() : null;
  failure.hidden = true;
  progress.hidden = false;
  outcome.inert = true;
  showProgress("Sending");
  progress.scrollIntoView({ block: "nearest" });
  request.open("POST", form.action);
  request.setRequestHeader(FROM_A_SCRIPT, "true");
  request.send(body);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(new FormData(form, event.submitter));
});

form.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    choose(chosenFiles(target));
    target.value = ""; // so that the same files, once mended, can be chosen again
  } else if (target.closest("[data-rereads]")) {
    mappedByHand.add(target.name);
    // What is confirmed must be what was previewed.
    for (const step of outcome.querySelectorAll("[data-when]")) step.hidden = step.dataset.when !== "reread";
  }
});

for (const button of form.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.opens).click());
}
progress.querySelector("button").addEventListener("click", () => request.abort());

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  droppedFiles(event.dataTransfer).then(choose, () => fail("Those files cannot be read."));
});
