// The tumour fields: open where they apply, and prefilled from a picked diagnosis where blank.

import { form } from "./form.js";

const details = document.getElementById("tumour");
const { tumour, pathology, diagnosis } = form.elements;
const IMPLIED = {
  "benign tumour": ["True", "benign"],
  "malignant tumour": ["True", "malignant"],
  tumour: ["True", ""],
  "no tumour": ["False", ""],
};

/** The fields that hold what the last pick put there, and so nobody's own choice. */
const prefilled = new Set();

// Chromium ignores setting a group's `value` to "".
function choose(field, value) {
  for (const radio of field) radio.checked = radio.value === value;
}

function summarise() {
  const value = pathology.value || { True: "yes", False: "no" }[tumour.value] || "not recorded";
  details.querySelector("summary span").textContent = value + (prefilled.size ? " (from the diagnosis)" : "");
}

function prefill(field, value) {
  if (field.value || !value) return;
  choose(field, value);
  prefilled.add(field);
}

function takeBack() {
  for (const field of prefilled) choose(field, "");
  prefilled.clear();
  summarise();
}

diagnosis.addEventListener("input", takeBack);
diagnosis.addEventListener("type-ahead:picked", ({ detail }) => {
  const [isTumour, kind] = IMPLIED[detail.nature] ?? ["", ""];
  prefill(tumour, isTumour);
  if (tumour.value === "True") prefill(pathology, kind);
  details.open = isTumour === "True" || tumour.value === "True";
  summarise();
});

details.addEventListener("change", ({ target }) => {
  // Benign or malignant implies a tumour.
  if (target.name === "pathology" && target.value) choose(tumour, "True");
  if (target.name === "tumour" && target.value !== "True") choose(pathology, "");
  prefilled.clear();
  summarise();
});
addEventListener("pageshow", summarise);
summarise();
