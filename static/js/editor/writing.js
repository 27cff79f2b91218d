// The buttons over a Markdown field: formatting, links to findings, references and a preview.

import { addFinding } from "./findings.js";
import { form, read } from "./form.js";

const REFERENCES = /^#+ *References *$/im;

for (const writing of form.querySelectorAll(".writing")) {
  const field = writing.querySelector("textarea");
  const preview = writing.querySelector(".preview");
  const refresh = () => preview.hidden || htmx.trigger(preview, "refresh");
  field.addEventListener("input", refresh);
  form.elements.listed_findings.addEventListener("change", refresh);

  const tools = {
    bold: () => bold(field),
    link: () => link(field),
    list: () => list(field),
    reference: () => askForReference(field),
    preview(button) {
      preview.hidden = !preview.hidden;
      button.ariaPressed = !preview.hidden;
      refresh();
    },
  };
  for (const button of writing.querySelectorAll("[data-write]")) {
    button.addEventListener("click", () => tools[button.dataset.write](button));
  }
  const menu = writing.querySelector(".menu");
  menu?.querySelector("summary").addEventListener("click", () => offerFindings(menu, field));
}

function replace(field, text, start, end) {
  field.setRangeText(text, start, end, "end");
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Without the spaces that a double click selects along with a word. */
function selection({ value, selectionStart, selectionEnd }) {
  const whole = value.slice(selectionStart, selectionEnd);
  const start = selectionEnd - whole.trimStart().length;
  return { words: whole.trim(), start, end: start + whole.trim().length };
}

function wrap(field, before, standIn, after) {
  const { words, start, end } = selection(field);
  const gap = !words && /\S/.test(field.value[start - 1] ?? "") ? " " : "";
  replace(field, gap + before + (words || standIn) + after, start, end);
}

function bold(field) {
  const isEmpty = !selection(field).words;
  wrap(field, "**", "words", "**");
  if (isEmpty) field.setSelectionRange(field.selectionEnd - "words**".length, field.selectionEnd - 2);
}

function link(field) {
  wrap(field, "[", "words", "](https://)");
  field.setSelectionRange(field.selectionEnd - "https://)".length, field.selectionEnd - 1);
}

function list(field) {
  const start = field.value.slice(0, field.selectionStart).lastIndexOf("\n") + 1;
  replace(field, field.value.slice(start, field.selectionEnd).replace(/^(- )?/gm, "- "), start, field.selectionEnd);
}

function offerFindings(menu, field) {
  const { words } = selection(field);
  const choice = (label, finding) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
    button.addEventListener("click", (event) => {
      event.stopPropagation();
      menu.open = false;
      const { key, text } = finding();
      wrap(field, "[", text.replace(/[[\]]/g, "\\$&"), `](#finding-${key})`);
    });
    return button;
  };
  const choices = (read("listed_findings") ?? []).map((finding) => choice(finding.text, () => finding));
  const text = words.replace(/\s+/g, " ").slice(0, 200);
  if (text) choices.push(choice(`New finding: “${text}”`, () => ({ key: addFinding(text).dataset.key, text })));
  const hint = Object.assign(document.createElement("p"), { className: "muted small" });
  hint.textContent = text ? `Link “${text}” to:` : `Select some words first${choices.length ? ", or insert:" : "."}`;
  menu.querySelector(".menu-items").replaceChildren(hint, ...choices);
}

function askForReference(field) {
  const dialog = document.getElementById("reference");
  const asked = dialog.querySelector("form");
  dialog.returnValue = "";
  dialog.onclose = () => {
    const parts = [asked.elements.citation.value, linkable(asked.elements.address.value.trim())];
    const entry = parts.join(" ").trim().replace(/\s+/g, " ");
    if (!dialog.returnValue || !entry) return;
    addReference(field, entry);
    asked.reset();
  };
  dialog.showModal();
}

function linkable(address) {
  if (/^\d+$/.test(address)) return `PMID: ${address}`;
  if (/^10\.\d+\//.test(address)) return `doi:${address}`;
  return /^[\w-]+(\.[\w-]+)+(\/|$)/.test(address) ? `https://${address}` : address;
}

/** At the end of the section of references, which is begun if there is none. */
function addReference(field, entry) {
  const heading = REFERENCES.exec(field.value);
  const start = heading ? heading.index + heading[0].length : field.value.trimEnd().length;
  const section = heading ? field.value.slice(start).split(/^#/m)[0].trimEnd() : "";
  const number = (section.match(/^\d+\. /gm)?.length ?? 0) + 1;
  const lead = heading ? "\n" : `${start ? "\n\n" : ""}## References\n`;
  replace(field, `${lead}${number}. ${entry}`, start + section.length, start + section.length);
}
