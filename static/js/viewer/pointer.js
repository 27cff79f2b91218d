// Mouse, pen and touch.

import { editText } from "./inspector.js";
import { isSlip, moved, reshaped } from "./shapes.js";
import { TOOLS } from "./tools.js";

const TAP_SLOP = 6; // CSS pixels
const STROKE_STEP = 2;
const WHEEL_PER_SLICE = 40;
const SCROLL_PAUSE = 200; // milliseconds
const [PRIMARY, SECONDARY] = [0, 2];

const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
const reachOf = ({ pointerType }) => (pointerType === "touch" ? 18 : 9);

export function listenToPointer(pane, signal) {
  const { viewer, stage, view, overlay } = pane;
  const on = (type, listener) => stage.addEventListener(type, listener, { signal, passive: false });
  const touching = new Map();
  let drag = null;
  let wheeled = 0;

  function onImage({ clientX, clientY }) {
    const { left, top, width, height } = pane.placement;
    const frame = stage.getBoundingClientRect();
    return { x: (clientX - frame.left - left) / width, y: (clientY - frame.top - top) / height };
  }

  const pointOf = (event) => Object.values(onImage(event));
  const markAt = (event) => overlay.indexAt(pointOf(event), reachOf(event));

  /** Take hold of a mark, or of its handle. A finger must select it first, or it could not scroll past. */
  function grab(event) {
    const { editor } = viewer;
    if (!editor || !TOOLS[viewer.tool].selects || pane.shown !== pane.frame) return null;
    const handle = editor.selection ? overlay.handleAt(editor.selection, pointOf(event), reachOf(event)) : -1;
    if (handle >= 0) return { action: "edit", handle };
    const index = markAt(event);
    if (index < 0 || (event.pointerType === "touch" && index !== editor.selectedIndex)) return null;
    editor.select(pane.frame, index);
    return { action: "edit", handle };
  }

  function actionOf(event) {
    if (event.button === SECONDARY || (event.button === PRIMARY && viewer.tool === "window")) return { action: "window" };
    if (event.button !== PRIMARY) return { action: "pan" };
    return grab(event) ?? { action: TOOLS[viewer.tool].presses > 1 ? "draw" : "pan" };
  }

  function pinch(before, now, other) {
    pane.panBy((now.clientX - before.clientX) / 2, (now.clientY - before.clientY) / 2);
    const middle = { clientX: (now.clientX + other.clientX) / 2, clientY: (now.clientY + other.clientY) / 2 };
    view.zoomBy(apart(now, other) / (apart(before, other) || 1), onImage(middle));
  }

  function dragMark(event) {
    const { editor } = viewer;
    const [from, to] = [drag.start, event].map(onImage);
    const by = [to.x - from.x, to.y - from.y];
    if (!editor.selection) return;
    const changed = drag.handle < 0 ? moved(editor.selection, ...by) : reshaped(editor.selection, drag.handle, ...by);
    if (!isSlip(changed, pane.placement)) editor.dragged = changed;
    viewer.update();
  }

  function tap(event) {
    const { editor, tool } = viewer;
    const index = markAt(event);
    if (TOOLS[tool].presses === 1 && !(TOOLS[tool].selects && index >= 0)) return pane.finish([onImage(event)]);
    if (editor) {
      editor.select(pane.shown, index);
      if (index >= 0 && !TOOLS[tool].selects && editor.annotates) viewer.choose("pan");
    } else {
      const key = pane.shown.annotations?.[index]?.finding;
      if (key || viewer.highlighted) viewer.highlight(key ? { key, frame: pane.shown, index } : null);
    }
    if (tool === "measure") pane.shown.ruler = null;
  }

  on("pointerdown", (event) => {
    if (!pane.shown) return;
    viewer.activate(pane);
    if (TOOLS[viewer.tool].presses) viewer.cine.stop();
    stage.setPointerCapture(event.pointerId);
    touching.set(event.pointerId, event);
    drag = touching.size === 1 ? { ...actionOf(event), start: event, drawn: event } : null;
    pane.update({ stroke: drag?.action === "draw" ? [onImage(event)] : null, crosshair: null });
  });

  on("pointermove", (event) => {
    const before = touching.get(event.pointerId);
    if (!before) return;
    touching.set(event.pointerId, event);
    const other = [...touching.values()].find((touch) => touch !== event);
    if (other) return pinch(before, event, other);
    if (!drag) return;
    const by = [event.clientX - before.clientX, event.clientY - before.clientY];
    drag.far ||= apart(event, drag.start) > TAP_SLOP;
    if (drag.action === "pan") pane.panBy(...by);
    else if (drag.action === "window") pane.windowBy(...by);
    else if (drag.action === "edit" && drag.far) dragMark(event);
    else if (pane.stroke && apart(event, drag.drawn) >= STROKE_STEP) {
      drag.drawn = event;
      pane.update({ stroke: [...pane.stroke, onImage(event)] });
    }
  });

  function release(event) {
    const { editor } = viewer;
    touching.delete(event.pointerId);
    if (drag && event.type === "pointerup") {
      if (editor?.dragged) editor.change(editor.dragged);
      else if (drag.far && pane.stroke) pane.finish(pane.stroke);
      else if (!drag.far && event.button === PRIMARY && drag.action !== "edit") tap(event);
    }
    drag = null;
    if (editor) editor.dragged = null;
    pane.update({ stroke: null });
  }
  on("pointerup", release);
  on("pointercancel", release);
  on("contextmenu", (event) => event.preventDefault());
  // The page must not scroll under a mark that is held, nor a tap take the focus from a new label.
  on("touchstart", (event) => (drag?.action === "edit" || viewer.tool === "label") && event.preventDefault());

  on("dblclick", (event) => {
    if (!pane.shown || viewer.tool !== "pan") return;
    if (viewer.editor?.annotates && viewer.editor.selection) editText(viewer);
    else view.zoomBy(view.zoom > 1 ? 0 : 3, onImage(event));
  });

  // The wheel is left to the page while that is scrolling past, or it has nothing to do here.
  let pageScrolled = -Infinity;
  document.addEventListener("scroll", (event) => (pageScrolled = event.timeStamp), { signal });
  on("wheel", (event) => {
    if (!pane.shown || event.timeStamp - pageScrolled < SCROLL_PAUSE) return;
    const pixels = event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * WHEEL_PER_SLICE;
    const zooming = event.ctrlKey || event.metaKey;
    if (!zooming && pane.frame.stack.frames.length > 1) {
      wheeled += pixels;
      if (Math.abs(wheeled) >= WHEEL_PER_SLICE) {
        viewer.activate(pane);
        viewer.step(Math.sign(wheeled));
        wheeled = 0;
      }
    } else if (zooming || view.zoom > 1 || pixels < 0) {
      view.zoomBy(Math.exp(-pixels / 400), onImage(event));
    } else return;
    event.preventDefault();
  });
}
