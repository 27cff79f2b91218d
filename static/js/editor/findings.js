// The list of findings. The viewer finds the rows by their data attributes, and ties marks to them.

import { form, read } from "./form.js";
import { Rows } from "./rows.js";

const list = document.getElementById("findings");
const rows = new Rows(list, "listed_findings", { make, isBlank: ({ text }) => !text.trim() });
const textOf = (row) => row.querySelector("[data-part=text]");

function make(key) {
  const row = document.getElementById("finding").content.firstElementChild.cloneNode(true);
  row.dataset.key = key;
  textOf(row).dataset.findingText = key;
  row.querySelector("[data-mark-finding]").dataset.markFinding = key;
  row.querySelector("[data-finding]").dataset.finding = key;
  return row;
}

export function addFinding(text = "") {
  const key = crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");
  const row = [...list.children].find((each) => !textOf(each).value) ?? list.appendChild(make(key));
  textOf(row).value = text;
  rows.store();
  return row;
}

export function showFindings() {
  rows.show();
  if (!list.children.length) addFinding();
}

document.getElementById("add-finding").addEventListener("click", () => textOf(addFinding()).focus());
// On a phone the image is a long way from the list.
document.getElementById("done-marking").addEventListener("click", () => {
  const marking = list.querySelector("[aria-pressed=true]");
  marking.click();
  marking.focus({ preventScroll: true });
  marking.scrollIntoView({ block: "center" });
});
list.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.dataset.findingText || event.isComposing) return;
  event.preventDefault();
  textOf(addFinding()).focus();
});

// A row without words is not stored, and its marks would be left pointing at nothing.
form.addEventListener("change", () => {
  const marked = Object.values(read("annotations") ?? {}).flatMap((marks) => marks.map((mark) => mark.finding));
  for (const row of list.children) textOf(row).required = marked.includes(row.dataset.key);
});
