// The row under an editor's image: the selected annotation's words, finding and window.

import { listedFindings } from "./findings.js";

const partsOf = (row) => ({ text: row.querySelector("input"), finding: row.querySelector("select") });

export function listenToInspector(viewer, signal) {
  const row = viewer.querySelector(".viewer-inspector");
  if (!row) return;
  const { editor } = viewer;
  const { text, finding } = partsOf(row);
  text.addEventListener("input", () => editor.change({ text: text.value || undefined }, "typing"), { signal });
  const onKey = (event) => {
    if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
    event.preventDefault(); // Enter would send the form around the viewer
    viewer.pane.stage.focus();
  };
  text.addEventListener("keydown", onKey, { signal });
  const onFinding = () => {
    if (editor.selection) editor.change({ finding: finding.value || undefined });
    else editor.finding = finding.value;
    viewer.highlight(null);
  };
  finding.addEventListener("input", onFinding, { signal });
}

export function refreshInspector(viewer) {
  const row = viewer.querySelector(".viewer-inspector");
  if (!row) return;
  const { editor, pane } = viewer;
  const { selection } = editor;
  const { text, finding } = partsOf(row);
  const listed = listedFindings();
  if (!listed.has(editor.finding)) editor.finding = "";

  text.disabled = !selection;
  text.placeholder = selection ? `Words for this ${selection.kind}` : "Draw or select a mark";
  if (text.value !== (selection?.text ?? "")) text.value = selection?.text ?? "";

  const options = [["", listed.size ? "No finding" : "No findings listed yet"], ...listed];
  if (finding.dataset.signature !== `${options}`) {
    finding.dataset.signature = options;
    finding.replaceChildren(...options.map(([key, words]) => new Option(words, key)));
  }
  const key = selection ? selection.finding : editor.finding;
  finding.value = listed.has(key) ? key : "";

  const sameWindow = ["level", "width"].every((part) => selection?.window?.[part] === pane.window?.[part]);
  row.querySelector("[data-action=keep-window]").disabled = !selection || sameWindow;
  row.querySelector("[data-action=delete]").disabled = !selection;
}

export function editText(viewer) {
  refreshInspector(viewer);
  const { text } = partsOf(viewer.querySelector(".viewer-inspector"));
  text.focus();
  text.select();
}
