// Ties the page around a viewer to it: findings that jump to their marks, and an editor's rows.

import { say } from "./text.js";

const HASH = "#finding-";
const all = (selector) => [...document.querySelectorAll(selector)];

/** Of the viewers nearest to an element, the one that passes a test. Another case may use the same keys. */
function viewerNear(element, test) {
  for (let around = element.parentElement; around; around = around.parentElement) {
    const viewers = [...around.querySelectorAll("scan-viewer")];
    if (viewers.length) return viewers.find((one) => one.pane && test(one));
  }
  return null;
}

const editorNear = (element) => viewerNear(element, (viewer) => viewer.editor?.annotates);

/** The words of the findings in an editor's rows, by their keys. */
export function listedFindings() {
  return new Map(all("[data-finding-text]").map(({ dataset, value }) => [dataset.findingText, value.trim() || "Unnamed finding"]));
}

export function wordsOf(key) {
  const [listed] = all(`.findings [data-finding="${CSS.escape(key)}"]`);
  return listedFindings().get(key) ?? listed?.textContent ?? "Finding";
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value) element.setAttribute(name, value);
    else element.removeAttribute(name);
  }
}

function refresh() {
  const viewers = all("scan-viewer").filter((viewer) => viewer.pane);
  const marked = new Map(viewers.map((viewer) => [viewer, viewer.findings]));
  for (const element of all("[data-finding]")) {
    const key = element.dataset.finding;
    const viewer = viewerNear(element, (one) => marked.get(one).has(key));
    const count = marked.get(viewer)?.get(key).length;
    if (element.matches("span")) setAttributes(element, { role: viewer && "button", tabindex: viewer && "0" });
    setAttributes(element, { title: viewer && "Show on the image", "aria-current": viewer?.highlighted?.key === key });
    if ("findingCount" in element.dataset) say(element, count && `${count} mark${count > 1 ? "s" : ""}`);
  }
  for (const button of all("[data-mark-finding]")) {
    button.setAttribute("aria-pressed", editorNear(button)?.editor.finding === button.dataset.markFinding);
  }
  for (const viewer of viewers) if (viewer.editor?.annotates) viewer.update();
}

let scheduled = false;
export function refreshFindings() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    refresh();
  });
}

function followHash(viewer) {
  const key = location.hash.slice(HASH.length);
  if (location.hash.startsWith(HASH) && viewer.findings?.has(key)) viewer.jumpTo(key);
}

export function offerFindings(viewer) {
  refreshFindings();
  followHash(viewer);
}

function startMarking(viewer, key) {
  const { editor } = viewer;
  editor.finding = editor.finding === key ? "" : key;
  editor.select(viewer.frame, -1);
  viewer.choose(editor.finding ? "arrow" : "pan");
  viewer.highlight(null);
  if (!editor.finding) return;
  viewer.bringIntoView();
  viewer.pane.stage.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const element = event.target.closest("[data-finding], [data-mark-finding], [data-show-image]");
  const { finding, markFinding, showImage } = element?.dataset ?? {};
  const viewer = element && viewerNear(element, (one) => one.findings.has(finding) || one.frames.has(showImage) || (markFinding && one.editor?.annotates));
  if (!viewer) return;
  event.preventDefault();
  if (markFinding) startMarking(viewer, markFinding);
  else if (finding) {
    viewer.cameFrom = element;
    viewer.jumpTo(finding);
  } else {
    viewer.showImage(showImage);
    viewer.bringIntoView();
  }
});

// Before a page's own shortcuts, to which Enter and Space may mean "next".
const onKey = (event) => {
  if (!["Enter", " "].includes(event.key) || !event.target.matches("span[data-finding]")) return;
  event.preventDefault();
  event.stopPropagation();
  event.target.click();
};
document.addEventListener("keydown", onKey, { capture: true });

addEventListener("hashchange", () => all("scan-viewer").forEach(followHash));
document.addEventListener("input", refreshFindings);
document.addEventListener("change", refreshFindings);
new MutationObserver((changes) => {
  if (changes.some(({ target }) => !target.closest("scan-viewer"))) refreshFindings();
}).observe(document.body, { childList: true, subtree: true });
