// Shows what was blacked out, and puts boxes back from the files that the browser still holds.

import { fetchSignedIn } from "./sending.js";

const FILES_AT_ONCE = 50;

/** For an image's token, the files that it may have come from. A page that sent them fills it. */
export const heldFiles = new Map();

export async function showMasks(container, page = 1) {
  const response = await fetchSignedIn(`${container.dataset.masks}?part&page=${page}`);
  if (!response.ok) throw new Error("What was masked could not be listed.");
  container.innerHTML = (await response.text()).trim();
}

function askForFiles() {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve([...input.files]);
    input.click();
  });
}

async function filesOf(tokens, form) {
  if (!heldFiles.has(tokens[0])) {
    say(form, "Choose the file that this image came from.");
    const chosen = await askForFiles();
    if (!chosen.length) return [];
    for (const token of tokens) heldFiles.set(token, chosen);
  }
  return [...new Set(tokens.flatMap((token) => heldFiles.get(token) ?? []))];
}

function say(form, text) {
  form.querySelector("[role=status]").textContent = text;
}

/** Send the files a few at a time, and yield the answers for those that held a wanted image. */
async function* answers(url, form, tokens) {
  const files = await filesOf(tokens, form);
  let refusal = "";
  let isFound = !files.length;
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    say(form, "Reading your file…");
    const body = new FormData(form);
    for (const file of files.slice(start, start + FILES_AT_ONCE)) body.append("file", file, "file");
    const response = await fetchSignedIn(url, body);
    isFound ||= response.ok;
    if (response.ok) yield response;
    else if (response.status === 400) refusal = await response.text();
    else throw new Error("That did not work. Reload the page, and try again.");
  }
  if (isFound) return;
  for (const token of tokens) heldFiles.delete(token);
  throw new Error(refusal);
}

async function lookUnderneath(button) {
  const tile = button.closest(".mask-tile");
  const picture = tile.querySelector("img");
  if (!tile.dataset.other) {
    for await (const response of answers(button.dataset.original, button.form, [tile.dataset.token])) {
      tile.dataset.other = URL.createObjectURL(await response.blob());
      break;
    }
    if (!tile.dataset.other) return;
  }
  [picture.src, tile.dataset.other] = [tile.dataset.other, picture.src];
  const isShown = picture.src.startsWith("blob:");
  button.ariaPressed = isShown;
  button.textContent = isShown ? "Show as stored" : "Look underneath";
  say(button.form, isShown ? "This is your own file. The site has not stored it." : "");
}

async function putBack(form) {
  const chosen = new FormData(form).getAll("box").map((box) => box.split(" ")[0]);
  if (!chosen.length) return say(form, "Choose a box first.");
  const others = form.elements.whole_series?.checked ? form.dataset.tokens.split(" ") : [];
  let restored = null;
  for await (const response of answers(form.action, form, [...chosen, ...others])) {
    restored += (await response.json()).restored;
  }
  if (restored === null) return;
  const container = form.closest("[data-masks]");
  await showMasks(container, form.closest("[data-page]").dataset.page);
  const notice = Object.assign(document.createElement("p"), { className: "notice success", role: "status", tabIndex: -1 });
  notice.textContent = `Put back in ${restored} image${restored === 1 ? "" : "s"}.`;
  container.prepend(notice);
  notice.focus();
  container.dispatchEvent(new Event("masks-changed", { bubbles: true }));
}

async function busy(form, work) {
  if (form.ariaBusy) return;
  form.ariaBusy = true;
  await work().catch(({ message }) => say(form, message));
  form.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  if (!event.target.closest("[data-masks]")) return;
  event.preventDefault();
  busy(event.target, () => putBack(event.target));
});

document.addEventListener("click", async ({ target }) => {
  const container = target.closest("[data-masks]");
  if (!container) return;
  const drawn = target.closest("[data-box]");
  drawn?.closest(".mask-tile").querySelectorAll("[name=box]")[drawn.dataset.box].click();
  if (target.dataset.original) busy(target.form, () => lookUnderneath(target));
  if (target.dataset.turn) {
    await showMasks(container, target.dataset.turn);
    container.scrollIntoView();
  }
});

document.addEventListener("change", ({ target }) => {
  const tile = target.closest(".mask-tile");
  tile?.querySelectorAll("[name=box]").forEach((box, index) => {
    tile.querySelector(`[data-box="${index}"]`).classList.toggle("chosen", box.checked);
  });
});
