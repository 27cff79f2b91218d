// <scan-viewer>: the site's one image viewer. The `viewer` template tag writes its markup.

import { listenToControls, refreshControls } from "./controls.js";
import { KeysField, PointField, PolygonField } from "./fields.js";
import { listenToKeyboard } from "./keyboard.js";
import { Loader } from "./loader.js";
import { Overlay } from "./overlay.js";
import { Painter } from "./painter.js";
import { listenToPointer } from "./pointer.js";
import { TOOLS } from "./tools.js";
import { View, clamp } from "./view.js";

const WINDOW_DRAG = 300; // CSS pixels that move the level by one width

class ScanViewer extends HTMLElement {
  /** `frame` is the one asked for; `shown` stays on screen until it has arrived. */
  frame;
  shown;
  stroke = null;
  crosshair = null;
  #scrolled = false;
  #scheduled = false;
  #listening;

  connectedCallback() {
    if (!this.settings) this.#setUp(JSON.parse(this.dataset.settings));
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    listenToPointer(this, signal);
    listenToKeyboard(this, signal);
    listenToControls(this, signal);
    this.view.addEventListener("change", () => this.#load(), { signal });
    document.addEventListener("change", () => this.update(), { signal });
    const sizes = new ResizeObserver(() => this.update());
    sizes.observe(this.stage);
    signal.addEventListener("abort", () => sizes.disconnect());
    this.#load();
  }

  disconnectedCallback() {
    this.#listening.abort();
    this.loader.stop();
  }

  #setUp(settings) {
    this.settings = settings;
    this.frames = new Map();
    for (const { shared, frames: stack } of settings.stacks) {
      for (const frame of stack) Object.assign(frame, shared).outlines = frame.annotations?.map((one) => one.points);
      stack.forEach((frame, index) => this.frames.set(frame.token, Object.assign(frame, { stack, index })));
    }
    this.frame = this.start = this.frames.get(settings.start);
    this.stage = this.querySelector(".viewer-stage");
    this.view = View.named(settings.link);
    this.painter = new Painter(this.querySelector("canvas"), settings.heat);
    this.loader = new Loader(
      (frame, kind) => `${settings.urls[kind].replace(settings.start, frame.token)}?v=${frame.version}`,
      (frame) => frame === this.frame && this.update(),
    );
    // A region is optional, so a finger that only scrolls the page must not draw one.
    const scrolls = settings.mode === "region" && matchMedia("(pointer: coarse)").matches;
    this.tool = scrolls ? "pan" : this.querySelector("[data-tool]").dataset.tool;
    this.showOutlines = true;
    this.showHeat = settings.heatOn;
    if (settings.keysField) this.keys = new KeysField(settings.keysField);
    if (settings.mode === "point") this.marks = new PointField(settings.field);
    else if (settings.mode) this.marks = new PolygonField(settings.field, settings.perImage ? null : this.start);
  }

  get placement() {
    return this.view.place(this.shown, this.stage);
  }

  /** The window in force, once the values that it needs are here. */
  get window() {
    return this.view.window && this.shown?.values ? this.view.windowFor(this.shown, this.shown.values.window) : null;
  }

  get failed() {
    return this.loader.hasFailed(this.frame, this.#needed);
  }

  get #needed() {
    return this.view.window ? "values" : "picture";
  }

  show(frame) {
    if (frame === this.frame) return;
    this.frame = frame;
    this.stroke = null;
    this.#load();
    this.dispatchEvent(new CustomEvent("viewer:frame", { bubbles: true, detail: { image: frame.token } }));
  }

  step(slices) {
    const { stack, index } = this.frame;
    this.#scrolled = true;
    this.show(stack[clamp(index + slices, 0, stack.length - 1)]);
  }

  choose(tool) {
    this.update({ tool, stroke: null, crosshair: null });
  }

  finish(stroke) {
    TOOLS[this.tool].finish(this, stroke);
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

  preset(hounsfield) {
    this.view.set({ window: hounsfield ? { shift: 0, stretch: 1, hounsfield } : null });
  }

  /** Change state, and draw once before the next screen refresh. */
  update(changes) {
    Object.assign(this, changes);
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      if (this.isConnected) this.#draw();
    });
  }

  #load() {
    this.loader.want(this.frame, this.#needed, this.#scrolled);
    this.update();
  }

  #draw() {
    if (this.frame[this.#needed]) this.shown = this.frame;
    const { shown, view, window } = this;
    if ((window || shown?.picture) && this.stage.clientWidth) {
      const heat = this.settings.heat && this.showHeat && shown === this.start;
      this.painter.paint(shown, this.placement, { window, inverted: view.inverted, heat });
      this.querySelector(".viewer-marks").replaceChildren(...this.#overlay().nodes);
      this.dataset.shown = shown.token;
    }
    const dragging = this.tool === "window" || TOOLS[this.tool].presses > 1 || view.zoom > 1;
    this.stage.classList.toggle("takes-drags", dragging);
    this.stage.dataset.cursor = this.tool;
    this.stage.setAttribute("aria-busy", !this.frame[this.#needed] && !this.failed);
    refreshControls(this);
  }

  #overlay() {
    const { shown, settings, marks, crosshair } = this;
    const overlay = new Overlay(this.placement);
    if (this.showOutlines) overlay.polygons(shown.outlines, "outline");
    if (shown === this.start) overlay.polygons(settings.regions, "region");
    for (const point of settings.points) {
      if ((point.image ?? settings.start) === shown.token) overlay.point(point, point.kind ?? "mine");
    }
    const marked = marks?.on(shown);
    if (marked && marks instanceof PointField) overlay.point(marked, "mine");
    else overlay.polygons(marked, "drawn");

    const stroke = this.stroke && [...this.stroke, ...(crosshair ? [crosshair] : [])];
    const { shape } = TOOLS[this.tool];
    if (stroke && shape) overlay.polygons([shape(stroke)], "drawing", "polyline");
    const ruler = stroke && this.tool === "measure" ? { from: stroke[0], to: stroke.at(-1) } : shown.ruler;
    if (ruler) overlay.ruler(ruler, shown);
    if (crosshair) overlay.point(crosshair, "crosshair");
    return overlay;
  }
}

customElements.define("scan-viewer", ScanViewer);
