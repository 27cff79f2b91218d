// The upload page: send the files a few at a time, have them made into cases, show the result.
// File names are shown while they matter, but never leave the browser.

import { announceEarlyChoice, chosenFiles, droppedFiles } from "../dropped-files.js";
import { heldFiles, showMasks } from "./masks.js";
import { fetchSignedIn, post } from "./sending.js";

const AT_ONCE = 3;
const NAMES_SHOWN = 8; // for each reason; a PACS disc has hundreds of stray files
const SENDING = 0.5; // the share of a file's bar that is its journey to the server

const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
const counted = (count, noun) => `${count.toLocaleString("en-GB")} ${noun}${count === 1 ? "" : "s"}`;

const picker = byId("picker");
const waiting = [];
const unsent = [];
const moving = new Map(); // file → how far along it is
const leftOut = new Map(); // reason → its place on the page
const accepted = new Map(); // receipt → the name of its file
const erased = [];
const tally = { added: 0, finished: 0, masked: 0 };
let running = false;

function showProgress() {
  const partly = [...moving.values()].reduce((sum, share) => sum + share, 0);
  byId("overall").value = (tally.finished + partly) / tally.added;
  byId("status").textContent = `Uploading: ${tally.finished.toLocaleString("en-GB")} of ${counted(tally.added, "file")} done`;
}

function leaveOut(name, state, reason) {
  if (/\.(csv|xlsx)$/i.test(name)) byId("has-table").hidden = false;
  if (!leftOut.has(reason)) {
    const element = byId("left-out").appendChild(fromTemplate("reason"));
    element.querySelector(".badge").classList.toggle("error", state === "failed");
    element.querySelector(".badge + span").textContent = reason;
    leftOut.set(reason, { element, count: 0 });
  }
  const group = leftOut.get(reason);
  group.count += 1;
  group.element.querySelector(".badge").textContent = `${group.count} ${state}`;
  group.element.querySelector("ul").appendChild(document.createElement("li")).textContent = name;
  if (group.count === NAMES_SHOWN + 1) group.element.open = false;
  byId("left-out").hidden = false;
}

async function send({ path, file, restore }) {
  const limit = Number(picker.dataset.maxBytes);
  if (file.size > limit) {
    return leaveOut(path, "failed", `The file is larger than the limit of ${limit / 2 ** 30} GB.`);
  }
  const row = byId("moving").appendChild(fromTemplate("moving-file"));
  row.firstElementChild.textContent = path;
  const advance = (share) => {
    moving.set(file, share);
    row.lastElementChild.value = share;
    showProgress();
  };
  const form = new FormData(picker);
  form.set("file", file, "file");
  if (restore) form.set("restore_erased", "on");
  const outcomes = []; // counted only once the file is through, or a retry would count them twice
  try {
    await post(picker.dataset.add, form, {
      onSent: (share) => advance(SENDING * share),
      onStep(outcome) {
        outcomes.push(outcome);
        advance(SENDING + (1 - SENDING) * outcome.done);
      },
    });
    for (const { state, reason, entry, receipt, masked, erased: wasErased } of outcomes) {
      const name = [path, entry].filter(Boolean).join(", ");
      if (state === "accepted") accepted.set(receipt, name);
      else if (!wasErased) leaveOut(name, state, reason);
      for (const token of masked) heldFiles.set(token, [file]);
      tally.masked += masked.length;
    }
    if (outcomes.some((outcome) => outcome.erased)) erased.push({ path, file, restore: true });
    byId("erased").hidden = !erased.length;
  } catch ({ message }) {
    unsent.push({ path, file, restore, message });
  } finally {
    moving.delete(file);
    row.remove();
  }
}

async function sendWaiting() {
  while (waiting.length) {
    await send(waiting.shift());
    tally.finished += 1;
    showProgress();
  }
}

function noteStep({ done, left_out: dropped = {}, warning }) {
  byId("overall").value = done;
  for (const [receipt, reason] of Object.entries(dropped)) {
    leaveOut(accepted.get(Number(receipt)) ?? "A file", "skipped", reason);
    accepted.delete(Number(receipt));
  }
  if (warning) Object.assign(byId("warning"), { textContent: warning, hidden: false });
}

async function showDrafts() {
  if (!byId("drafts")) return;
  const response = await fetchSignedIn(`${picker.dataset.drafts}?part`);
  if (!response.ok) throw new Error("The cases are saved, but could not be listed.");
  byId("drafts").innerHTML = await response.text();
}

async function makeCases() {
  byId("status").textContent = "Sorting the images";
  await post(picker.dataset.finish, new FormData(picker), { onStep: noteStep });
  await showDrafts();
  if (tally.masked) await showMasks(byId("masks"));
  byId("status").textContent = accepted.size ? `${counted(accepted.size, "file")} accepted` : "No image was accepted";
}

async function run() {
  running = true;
  byId("progress").hidden = false;
  byId("stopped").hidden = true;
  for (const notice of document.querySelectorAll("[data-unfinished]")) notice.remove();
  try {
    do {
      while (waiting.length) await Promise.all(Array.from({ length: AT_ONCE }, sendWaiting));
      // A series must be whole before it becomes a case.
      if (unsent.length) throw new Error(`${counted(unsent.length, "file")} did not arrive. ${unsent[0].message}`);
      await makeCases();
    } while (waiting.length);
  } catch ({ message }) {
    byId("status").textContent = message;
    byId("stopped").hidden = false;
    return;
  } finally {
    running = false;
  }
  const onward = document.querySelectorAll("#back, #drafts .tile-title");
  const notes = document.querySelector("[data-duplicate], [data-joined], #masks *, #warning:not([hidden])");
  if (onward.length === 1 && !(notes || leftOut.size || erased.length)) onward[0].click();
  else byId("progress").scrollIntoView(); // or the drafts and their warnings lie below the fold
}

function add(files) {
  for (const file of files) waiting.push(file);
  tally.added += files.length;
  if (!tally.added) return;
  showProgress();
  if (!running) run();
}

for (const input of [byId("files"), byId("folder")]) {
  input.addEventListener("change", () => {
    add(chosenFiles(input));
    input.value = "";
  });
}
announceEarlyChoice(byId("files"));
byId("choose-folder").addEventListener("click", () => byId("folder").click());
byId("retry").addEventListener("click", () => {
  tally.added -= unsent.length;
  tally.finished -= unsent.length;
  add(unsent.splice(0));
});
byId("restore").addEventListener("click", () => {
  byId("erased").hidden = true;
  add(erased.splice(0));
});
picker.addEventListener("submit", (event) => event.preventDefault()); // Enter in the label
document.addEventListener("masks-changed", showDrafts);
byId("go-on").addEventListener("click", () => {
  for (const { path, message } of unsent.splice(0)) leaveOut(path, "failed", message);
  run();
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  add(await droppedFiles(event.dataTransfer));
});
document.addEventListener("paste", ({ clipboardData }) => {
  if (clipboardData.files.length) add(chosenFiles(clipboardData));
});
addEventListener("beforeunload", (event) => {
  if (running) event.preventDefault();
});
