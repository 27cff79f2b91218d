// One stage of a viewer, and the series on it.

import { listenToKeyboard } from "./keyboard.js";
import { Overlay } from "./overlay.js";
import { Painter } from "./painter.js";
import { edgeLetters, levelWith } from "./patient.js";
import { listenToPointer } from "./pointer.js";
import { focusOf } from "./shapes.js";
import { say } from "./text.js";
import { TOOLS } from "./tools.js";
import { View } from "./view.js";

const WINDOW_DRAG = 300; // CSS pixels that move the level by one width

const figure = (value, scale) => (scale >= 20 ? Math.round(value) : Number(value.toPrecision(3)));

export class Pane {
  /** `frame` is the one asked for; `shown` stays on screen until it has arrived. */
  frame;
  shown;
  stroke = null;
  crosshair = null;
  #arrivingAt = null;
  #listening;

  constructor(viewer, stage, view, frame) {
    Object.assign(this, { viewer, stage, view, frame });
    this.painter = new Painter(stage.querySelector("canvas"), viewer.settings.heat);
    this.overlay = new Overlay(stage);
  }

  connect() {
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    listenToPointer(this, signal);
    listenToKeyboard(this, signal);
    this.stage.addEventListener("focus", () => this.viewer.activate(this), { signal });
    this.view.addEventListener("change", () => this.viewer.load(), { signal });
    const sizes = new ResizeObserver(() => this.viewer.update());
    sizes.observe(this.stage);
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  disconnect() {
    this.#listening.abort();
  }

  /** Return a new pane, after this one. */
  beside(frame) {
    const pane = new Pane(this.viewer, this.stage.cloneNode(true), new View(), frame);
    pane.overlay.begin(this.placement).end();
    this.stage.after(pane.stage);
    pane.connect();
    return pane;
  }

  remove() {
    this.disconnect();
    this.stage.remove();
  }

  get placement() {
    return this.view.place(this.shown ?? this.frame, this.stage);
  }

  /** The window in force, once the values that it needs are here. */
  get window() {
    return this.view.window && this.shown?.values ? this.view.windowFor(this.shown, this.shown.values.window) : null;
  }

  get needed() {
    return this.view.window ? "values" : "picture";
  }

  get failed() {
    return this.viewer.loader.hasFailed(this.frame, this.needed);
  }

  get busy() {
    return !this.frame[this.needed] && !this.failed;
  }

  show(frame) {
    if (frame !== this.frame) Object.assign(this, { frame, stroke: null });
  }

  /** Take an annotation's window, and centre on it. */
  reveal(annotation) {
    this.#arrivingAt = focusOf(annotation);
    const [x, y] = this.#arrivingAt;
    this.view.set({ x, y });
    this.view.fixWindow(this.frame, annotation.window);
  }

  update(changes) {
    Object.assign(this, changes);
    this.viewer.update();
  }

  finish(stroke) {
    TOOLS[this.viewer.tool].finish(this, stroke);
    this.update({ stroke: null });
  }

  panBy(across, down) {
    const { width, height } = this.placement;
    this.view.set({ x: this.view.x - across / width, y: this.view.y - down / height });
  }

  windowBy(across, down) {
    const { values } = this.shown;
    const [widen, raise] = [Math.exp(across / WINDOW_DRAG), (values?.invert ? -down : down) / WINDOW_DRAG];
    if (values) {
      const { level, width } = this.view.windowFor(this.shown, values.window);
      this.view.setWindow(this.shown, values.window, { level: level + raise * width, width: width * widen });
    } else {
      const { shift, stretch } = this.view.window ?? { shift: 0, stretch: 1 };
      this.view.set({ window: { shift: shift + raise * stretch, stretch: stretch * widen } });
    }
  }

  draw() {
    if (this.frame[this.needed]) this.shown = this.frame;
    const { viewer, stage, shown, view, window } = this;
    if ((window || shown?.picture) && stage.clientWidth) {
      const heat = viewer.settings.heat && viewer.showHeat && shown === viewer.start;
      this.painter.paint(shown, this.placement, { window, inverted: view.inverted, heat });
      this.#drawMarks();
    }
    const dragging = viewer.tool === "window" || TOOLS[viewer.tool].presses > 1 || view.zoom > 1;
    stage.classList.toggle("takes-drags", dragging);
    stage.classList.toggle("active", this === viewer.pane);
    stage.dataset.cursor = viewer.tool;
    stage.setAttribute("aria-busy", this.busy);
    this.#writeCorners();
  }

  #drawMarks() {
    const { viewer, shown, crosshair } = this;
    const { settings, editor, highlighted } = viewer;
    const overlay = this.overlay.begin(this.placement, shown);
    const tool = TOOLS[viewer.tool];
    const lit = highlighted?.frame === shown;
    for (const [index, annotation] of (viewer.showAnnotations ? (shown.annotations ?? []) : []).entries()) {
      overlay.annotation(annotation, `stored ${!lit ? "" : index === highlighted.index ? "highlighted" : "faded"}`, index);
    }
    for (const points of shown === viewer.start ? settings.regions : []) overlay.annotation({ points }, "region");
    for (const { image, kind, x, y } of settings.points) {
      if ((image ?? settings.start) === shown.token) overlay.point([x, y], kind ?? "mine");
    }
    for (const [index, stored] of (editor?.on(shown) ?? []).entries()) {
      const selected = editor.isSelected(shown, index);
      const annotation = (selected && editor.dragged) || stored;
      overlay.annotation(annotation, `${editor.annotates ? "stored" : "drawn"} ${selected ? "selected" : ""}`, index);
      if (selected && tool.selects) overlay.handles(annotation);
    }
    const stroke = this.stroke && [...this.stroke, ...(crosshair ? [crosshair] : [])];
    if (stroke && tool.shape) overlay.annotation(tool.shape(stroke), "drawing");
    else if (shown.ruler) overlay.annotation(shown.ruler, "ruler");
    if (crosshair) overlay.point([crosshair.x, crosshair.y], "crosshair");
    if (this.#arrivingAt && shown === this.frame && !this.busy) {
      overlay.pulse(this.#arrivingAt);
      this.#arrivingAt = null;
    }
    overlay.end();
  }

  #writeCorners() {
    const { viewer, stage, view, window, shown = this.frame } = this;
    const { frames, title } = shown.stack;
    const follows = (other) => other !== this && levelWith(other.frame, shown);
    const texts = {
      ...edgeLetters(shown),
      title,
      projection: title.includes(shown.projection?.replace(", ", " ")) ? "" : shown.projection,
      position: this.shown && frames.length > 1 ? `${shown.index + 1} / ${frames.length}` : "",
      linked: viewer.scrollsTogether && frames.length > 1 && viewer.panes.some(follows) ? "linked" : "",
      zoom: view.zoom > 1 ? `${view.zoom.toFixed(1)}×` : "",
      window: window ? `W ${figure(window.width, window.width)}  L ${figure(window.level, window.width)}` : "",
      hint: this.failed ? "This image could not be loaded." : this.#hint,
    };
    for (const [name, text] of Object.entries(texts)) say(stage.querySelector(`.viewer-${name}`), text);
  }

  get #hint() {
    const { tool, editor, settings, pane } = this.viewer;
    const { presses, hint } = TOOLS[tool];
    const marked = editor?.on(this.frame).length && !editor.annotates;
    if (this !== pane || this.stroke) return "";
    if (tool === "spot" && marked && editor.selection) return "Drag the corners to fit";
    if (presses && (marked || this.frame.ruler)) return "";
    if (this.crosshair) return "Arrow keys move, Enter marks";
    return (["point", "spot"].includes(tool) && settings.hint) || hint;
  }
}
