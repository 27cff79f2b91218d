// Keeps an answer's buttons in step with its mark and its typed words, and gives the pages their keys.

document.addEventListener("change", ({ target }) => {
  const form = target.closest("form[data-answer]");
  const mark = form?.querySelector("[name=click], [name=mark]");
  if (!mark) return;
  const marked = form.querySelector("[name=lesion][value=marked]");
  if (target === mark) marked.checked = Boolean(mark.value);
  else if (target.name === "lesion" && target !== marked && mark.value) {
    mark.value = "";
    mark.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const unplaced = marked.checked && !mark.value;
  marked.setCustomValidity(unplaced ? "Mark the abnormality on the image." : "");
});

// An option and typed words are alternatives, and a query about the words ends when they change.
document.addEventListener("input", ({ target }) => {
  const form = target.closest("form[data-answer]");
  const typed = form?.elements.typed;
  if (target === typed) for (const option of form.querySelectorAll(".options input")) option.checked = false;
  else if (typed && target.name === "diagnosis") typed.value = "";
  if (["typed", "diagnosis"].includes(target.name)) form?.querySelector(".unknown-wording")?.remove();
});

const TYPED_INTO = "textarea, select, input:not([type=radio])";

function controlFor(key, target) {
  if (/^[1-9]$/.test(key)) return document.querySelectorAll("[data-answer] .options > * input")[key - 1];
  // Enter and the arrows have jobs of their own on a focused control.
  if (target.closest(key === "Enter" ? "input, a, button, summary" : "input")) return null;
  return document.querySelector(`[data-key="${CSS.escape(key)}"]:not(scan-viewer *)`);
}

// A digit picks that diagnosis, and a link with data-key is followed by that key.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!key || target.closest(TYPED_INTO) || (event.shiftKey && key.length > 1)) return;
  const control = controlFor(key, target);
  if (!control) return;
  event.preventDefault();
  if (control.type === "radio") control.focus();
  control.click();
});

// Words that are not yet sent outlast a visit to another page, such as the one that masks text.
const unsent = document.querySelector("form[data-keep-typed]");
const keyOf = (field) => `unsent ${unsent.action} ${field.name}`;
for (const field of unsent?.querySelectorAll("textarea, input[type=text]") ?? []) {
  field.value = sessionStorage.getItem(keyOf(field)) ?? field.value;
  if (field.value !== field.defaultValue) field.closest("details")?.setAttribute("open", "");
  field.addEventListener("input", () => sessionStorage.setItem(keyOf(field), field.value));
  unsent.addEventListener("formdata", () => sessionStorage.removeItem(keyOf(field)));
}

function centreStrip() {
  const current = document.querySelector(".strip [aria-current]");
  if (current) current.parentElement.scrollLeft = current.offsetLeft - current.parentElement.clientWidth / 2;
}
centreStrip();
document.addEventListener("htmx:afterSettle", centreStrip);
