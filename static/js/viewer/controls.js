// The buttons, slider and read-outs around the image.

import { wordsOf } from "./findings.js";
import { lengthOf } from "./patient.js";
import { focusOf } from "./shapes.js";
import { say } from "./text.js";

const MAX_JUMPS = 24;

const ACTIONS = {
  "zoom-in"(viewer) {
    const { view, frame, highlighted } = viewer;
    const annotation = highlighted?.frame === frame && viewer.annotationsOn(frame)[highlighted.index];
    const [x, y] = annotation && view.zoom === 1 ? focusOf(annotation) : [view.x, view.y];
    view.zoomBy(1.5);
    view.set({ x, y });
  },
  "zoom-out": ({ view }) => view.zoomBy(1 / 1.5),
  invert: ({ view }) => view.set({ inverted: !view.inverted }),
  reset(viewer) {
    viewer.frame.ruler = null;
    viewer.view.reset();
    viewer.highlight(null);
  },
  fullscreen: (viewer) => (document.fullscreenElement === viewer ? document.exitFullscreen() : viewer.requestFullscreen()),
  play: ({ cine }) => cine.toggle(),
  one: (viewer) => viewer.layOut(1),
  two: (viewer) => viewer.layOut(2),
  four: (viewer) => viewer.layOut(4),
  together(viewer) {
    viewer.scrollsTogether = !viewer.scrollsTogether;
    viewer.show(viewer.frame);
  },
  annotations(viewer) {
    viewer.showAnnotations = !viewer.showAnnotations;
    viewer.highlight(null);
  },
  heat: (viewer) => viewer.update({ showHeat: !viewer.showHeat }),
  next: (viewer) => viewer.jumpTo(viewer.highlighted.key),
  back({ cameFrom }) {
    cameFrom.scrollIntoView({ block: "center" });
    cameFrom.focus();
  },
  key: ({ editor, frame }) => editor.toggleKey(frame),
  undo: ({ editor }) => editor.undo(),
  clear: ({ editor, frame }) => editor.clear(frame),
  delete: ({ editor, frame }) => editor.remove(frame, editor.selectedIndex),
  "keep-window": ({ editor, pane }) => editor.change({ window: pane.window ?? undefined }),
};

export function listenToControls(viewer, signal) {
  const onClick = ({ target }) => {
    const { action, tool, show, series } = target.closest("button")?.dataset ?? {};
    if (action) ACTIONS[action](viewer);
    if (tool) viewer.choose(tool);
    if (show) viewer.showImage(show);
    if (series) viewer.showSeries(viewer.frames.get(series));
  };
  // These controls often sit inside a form, which must not take them for its own.
  const onInput = (event) => {
    const { target } = event;
    event.stopPropagation();
    if (target.type === "range") viewer.step(target.valueAsNumber - 1 - viewer.frame.index);
    if (target.matches(".viewer-presets")) viewer.view.fixWindow(viewer.frame, target.value && JSON.parse(target.value));
    if (target.matches(".viewer-speed")) viewer.cine.framesPerSecond = Number(target.value);
  };
  const onKey = (event) => {
    const undoing = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
    if (!undoing || !viewer.editor || event.target.type === "text") return;
    event.preventDefault();
    viewer.editor.undo();
  };
  viewer.addEventListener("click", onClick, { signal });
  viewer.addEventListener("input", onInput, { signal });
  viewer.addEventListener("keydown", onKey, { signal });
  viewer.addEventListener("change", (event) => event.stopPropagation(), { signal });
}

function showJumps(viewer, holder) {
  const { frame, editor, showAnnotations } = viewer;
  const { frames } = frame.stack;
  const starred = (slice) => editor?.keys?.has(slice);
  const marked = (slice) => starred(slice) || editor?.on(slice).length || (showAnnotations && slice.annotations);
  const slices = frames.filter(marked).slice(0, MAX_JUMPS);
  const labels = slices.map((slice) => `${starred(slice) ? "★ " : ""}${slice.index + 1}`);
  const signature = `${frames[0].token} ${labels}`;
  if (holder.dataset.signature === signature) return;
  holder.dataset.signature = signature;
  const jumps = slices.map((slice, index) => {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "small" });
    Object.assign(button, { textContent: labels[index], title: `Go to slice ${slice.index + 1}` });
    button.dataset.show = slice.token;
    return button;
  });
  holder.replaceChildren(...jumps);
}

/** Scroll the strip, and never the page, to a series that has become the active one. */
function followInStrip(strip) {
  const button = strip.querySelector("[aria-pressed=true]");
  if (strip.dataset.active === button.dataset.series) return;
  strip.dataset.active = button.dataset.series;
  const [inner, outer] = [button, strip].map((node) => node.getBoundingClientRect());
  const beyond = (start, end) => Math.min(inner[start] - outer[start], 0) + Math.max(inner[end] - outer[end], 0);
  strip.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}

/** Name the finding on show. Returns its words. */
function showFinding(viewer, row) {
  const { highlighted, cameFrom } = viewer;
  const places = (highlighted && viewer.findings.get(highlighted.key)) || [];
  const number = viewer.placeAmong(places) + 1;
  const words = number ? wordsOf(highlighted.key) + (places.length > 1 ? ` (${number} of ${places.length})` : "") : "";
  row.hidden = !number;
  say(row.querySelector("strong"), words);
  row.querySelector("[data-action=next]").hidden = places.length < 2;
  row.querySelector("[data-action=back]").hidden = !cameFrom?.isConnected;
  return words;
}

/** What a screen reader is told of the marks, which it cannot see. */
function statusOf({ frame, editor }) {
  if (frame.ruler) return lengthOf(frame.ruler.points, frame);
  if (editor?.annotates && editor.selection) return `${editor.selection.kind} ${editor.selectedIndex + 1} selected`;
  return editor?.on(frame).length ? "Marked" : "";
}

export function refreshControls(viewer) {
  const { frame, view, editor, panes, cine } = viewer;
  const slices = frame.stack.frames.length;
  const each = (selector, change) => viewer.querySelectorAll(selector).forEach(change);
  const press = (selector, pressed) => each(selector, (button) => button.setAttribute("aria-pressed", pressed(button)));
  const stackOf = (button) => viewer.frames.get(button.dataset.series).stack;
  const pressed = {
    invert: view.inverted,
    annotations: viewer.showAnnotations,
    heat: viewer.showHeat,
    key: editor?.keys?.has(frame),
    play: cine.playing,
    one: panes.length === 1,
    two: panes.length === 2,
    four: panes.length > 2,
    together: viewer.scrollsTogether,
  };

  for (const [action, state] of Object.entries(pressed)) press(`[data-action=${action}]`, () => state);
  press("[data-tool]", (button) => button.dataset.tool === viewer.tool);
  press("[data-series]", (button) => stackOf(button) === frame.stack);
  if (editor?.keys) each("[data-series]", (button) => button.classList.toggle("key", stackOf(button).frames.some((one) => editor.keys.has(one))));
  each("[data-action=undo]", (button) => (button.disabled = !editor.canUndo));
  each("[data-action=clear]", (button) => (button.disabled = !editor.on(frame).length));
  each("[data-action=fullscreen]", (button) => (button.hidden = !document.fullscreenEnabled));
  each("[data-action=together]", (button) => (button.hidden = panes.length === 1));
  each(".viewer-speed", (speed) => (speed.hidden = !cine.playing));
  each(".viewer-similar", (link) => (link.search = `image=${frame.token}`));
  each(".viewer-slices", (row) => (row.hidden = slices === 1));
  each(".viewer-slices input", (slider) => Object.assign(slider, { max: slices, value: frame.index + 1 }));
  each(".viewer-series", followInStrip);
  each(".viewer-jumps", (holder) => showJumps(viewer, holder));
  each(".viewer-presets", (presets) => {
    presets.hidden = !frame.hounsfield;
    presets.value = view.window ? JSON.stringify(view.fixedWindowFor(frame), ["level", "width"]) : "";
    if (presets.selectedIndex < 0) presets.value = "custom";
  });

  const finding = showFinding(viewer, viewer.querySelector(".viewer-finding"));
  say(viewer.querySelector(".viewer-caption"), frame.caption);
  say(viewer.querySelector(".viewer-status"), finding || statusOf(viewer));
}
