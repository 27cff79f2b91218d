// Keys, while an image has the focus. A button's key is its `aria-keyshortcuts`.

import { editText } from "./inspector.js";
import { moved } from "./shapes.js";
import { TOOLS } from "./tools.js";
import { clamp } from "./view.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SLICES = { PageUp: -1, PageDown: 1, Home: -Infinity, End: Infinity };
const ALIASES = { "=": "+", " ": "Space" };
const [STEP, NUDGE] = [10, 3]; // CSS pixels

const isStack = ({ frame }) => frame.stack.frames.length > 1;

function arrow(pane, [across, down], shifted) {
  const { viewer } = pane;
  const { editor } = viewer;
  const { width, height } = pane.placement;
  if (shifted) pane.panBy(-4 * STEP * across, -4 * STEP * down);
  else if (viewer.tool === "window") pane.windowBy(STEP * across, STEP * down);
  else if (TOOLS[viewer.tool].presses) {
    const { x, y } = pane.crosshair ?? pane.view;
    const crosshair = { x: clamp(x + (STEP * across) / width, 0, 1), y: clamp(y + (STEP * down) / height, 0, 1) };
    pane.update({ crosshair });
  } else if (editor?.selection) editor.change(moved(editor.selection, (NUDGE * across) / width, (NUDGE * down) / height), "nudge");
  else if (down && isStack(pane)) viewer.step(down);
  else return false;
  return true;
}

/** Add the crosshair to the stroke. Pressing twice in one place closes an outline. */
function press(pane) {
  const { viewer } = pane;
  const { presses } = TOOLS[viewer.tool];
  if (!presses) return viewer.editor?.annotates && viewer.editor.selection && (editText(viewer), true);
  const crosshair = pane.crosshair ?? { x: pane.view.x, y: pane.view.y };
  const closing = pane.stroke?.at(-1) === crosshair;
  const stroke = closing ? pane.stroke : [...(pane.stroke ?? []), crosshair];
  viewer.cine.stop();
  pane.update({ crosshair, stroke });
  if (closing || stroke.length === presses) pane.finish(stroke);
  return true;
}

function escape(pane) {
  const { viewer } = pane;
  if (pane.stroke) pane.update({ stroke: null });
  else if (viewer.editor?.selection || viewer.highlighted) {
    viewer.editor?.select(pane.frame, -1);
    viewer.highlight(null);
  } else return false;
  return true;
}

function edit(viewer, key) {
  const { editor, frame } = viewer;
  if (["Delete", "Backspace"].includes(key)) {
    if (editor.selection) editor.remove(frame, editor.selectedIndex);
    else if (key === "Backspace") editor.undo();
  } else if (key.toLowerCase() === "n" && editor.on(frame).length) {
    editor.select(frame, (editor.selectedIndex + 1) % editor.on(frame).length);
    viewer.choose("pan");
  } else return false;
  return true;
}

function handle(pane, { key, shiftKey }) {
  const { viewer } = pane;
  if (key in ARROWS) return arrow(pane, ARROWS[key], shiftKey);
  if (key === "Enter") return press(pane);
  if (key === "Escape") return escape(pane);
  if (viewer.editor && edit(viewer, key)) return true;
  if (key in SLICES && isStack(pane)) viewer.step(SLICES[key]);
  else {
    const button = viewer.querySelector(`[aria-keyshortcuts="${CSS.escape(ALIASES[key] ?? key)}" i]:not([hidden] *)`);
    if (!button) return false;
    button.click();
  }
  return true;
}

export function listenToKeyboard(pane, signal) {
  const listener = (event) => {
    if (!pane.shown || event.ctrlKey || event.metaKey || event.altKey) return;
    // The keys follow a finding or the wheel to another pane.
    if (!handle(pane.viewer.pane, event)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  pane.stage.addEventListener("keydown", listener, { signal });
}
