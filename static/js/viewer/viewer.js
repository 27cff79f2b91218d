// <scan-viewer>: the site's one image viewer. The `viewer` template tag writes its markup.

import { Cine } from "./cine.js";
import { listenToControls, refreshControls } from "./controls.js";
import { Editor } from "./editor.js";
import { offerFindings, refreshFindings } from "./findings.js";
import { listenToInspector, refreshInspector } from "./inspector.js";
import { Loader } from "./loader.js";
import { Pane } from "./pane.js";
import { levelWith } from "./patient.js";
import { View, clamp } from "./view.js";

const SAME_LEVEL = 10; // millimetres

class ScanViewer extends HTMLElement {
  /** The series on show, side by side. The controls act on `pane`. */
  panes = [];
  pane;
  /** The annotation that a finding has led to: its `key`, `frame` and `index`. */
  highlighted = null;
  scrollsTogether = true;
  showAnnotations = true;
  #scrolled = false;
  #scheduled = false;
  #listening;

  connectedCallback() {
    if (!this.settings) this.#setUp(JSON.parse(this.dataset.settings));
    this.#listening = new AbortController();
    const { signal } = this.#listening;
    listenToControls(this, signal);
    listenToInspector(this, signal);
    for (const pane of this.panes) pane.connect();
    document.addEventListener("change", () => this.update(), { signal });
    offerFindings(this);
    this.load();
  }

  disconnectedCallback() {
    this.#listening.abort();
    for (const pane of this.panes) pane.disconnect();
    this.cine.stop();
    this.loader.stop();
  }

  #setUp(settings) {
    this.settings = settings;
    this.frames = new Map();
    for (const stack of settings.stacks) {
      for (const [index, frame] of stack.frames.entries()) {
        Object.assign(frame, stack.shared, { stack, index });
        this.frames.set(frame.token, frame);
      }
    }
    this.start = this.frames.get(settings.start);
    this.pane = new Pane(this, this.querySelector(".viewer-stage"), View.named(settings.link), this.start);
    this.panes = [this.pane];
    this.cine = new Cine(this);
    this.loader = new Loader(
      (frame, kind) => `${settings.urls[kind].replace(settings.start, frame.token)}?v=${frame.version}`,
      (frame) => this.panes.some((pane) => pane.frame === frame) && this.update(),
    );
    // A finger marks with a tap, so that it can still scroll the page.
    if (!matchMedia("(pointer: coarse)").matches) this.querySelector("[data-tool=spot]")?.remove();
    this.tool = this.querySelector("[data-tool]").dataset.tool;
    this.showHeat = settings.heatOn;
    if (settings.mode) this.editor = new Editor(this);
  }

  get frame() {
    return this.pane.frame;
  }

  get view() {
    return this.pane.view;
  }

  annotationsOn(frame) {
    return this.editor?.annotates ? this.editor.on(frame) : (frame.annotations ?? []);
  }

  /** Where each finding is marked, by its key, in the order of the series and slices. */
  get findings() {
    const places = new Map();
    for (const frame of this.frames.values()) {
      for (const [index, { finding: key }] of this.annotationsOn(frame).entries()) {
        if (key) places.set(key, [...(places.get(key) ?? []), { key, frame, index }]);
      }
    }
    return places;
  }

  /** Show a frame in a pane, and make that the active one. */
  show(frame, pane = this.pane) {
    const changed = frame !== this.frame;
    if (frame.stack !== this.frame.stack) this.cine.stop();
    this.pane = pane;
    pane.show(frame);
    for (const other of this.scrollsTogether ? this.panes : []) other.show(levelWith(frame, other.frame) ?? other.frame);
    this.load();
    if (changed) this.dispatchEvent(new CustomEvent("viewer:frame", { bubbles: true, detail: { image: frame.token } }));
  }

  showImage(token) {
    const frame = this.frames.get(token);
    this.cine.stop();
    this.show(frame, [this.pane, ...this.panes].find((pane) => pane.frame.stack === frame.stack));
  }

  /** Open a series at the level in view, if it has one, and otherwise at its cover. */
  showSeries(cover) {
    this.show(levelWith(this.frame, cover, SAME_LEVEL) ?? cover);
  }

  activate(pane) {
    if (pane !== this.pane) this.show(pane.frame, pane);
  }

  step(slices) {
    this.cine.stop();
    this.scrollToSlice(this.frame.index + slices);
  }

  scrollToSlice(index) {
    const { frames } = this.frame.stack;
    this.#scrolled = true;
    this.show(frames[clamp(index, 0, frames.length - 1)]);
  }

  /** Show so many series side by side, in the strip's order, with the active one among them. */
  layOut(count) {
    const { frame, panes } = this;
    const { window } = this.view;
    const covers = [...this.querySelectorAll("[data-series]")].map(({ dataset }) => this.frames.get(dataset.series));
    const active = covers.findIndex(({ stack }) => stack === frame.stack);
    const first = clamp(covers.length - count, 0, active - (active % count));
    const frames = covers
      .with(active, frame)
      .slice(first, first + count)
      .map((one) => (one !== frame && panes.find((pane) => pane.frame.stack === one.stack)?.frame) || one);
    for (const pane of panes.splice(frames.length)) pane.remove();
    for (const [index, one] of frames.entries()) {
      panes[index] ??= panes[index - 1].beside(one);
      if (panes[index].frame.stack !== one.stack) panes[index].view.reset();
      panes[index].show(one);
    }
    this.pane = panes[active - first];
    this.view.set({ window });
    this.show(frame);
  }

  /** Go to a finding's annotation, or to its next if one is highlighted. */
  jumpTo(key) {
    const places = this.findings.get(key);
    const place = places[(this.placeAmong(places) + 1) % places.length];
    const annotation = this.annotationsOn(place.frame)[place.index];
    this.showImage(place.frame.token);
    this.pane.reveal(annotation);
    if (this.editor?.annotates) this.editor.select(place.frame, place.index);
    this.showAnnotations = true;
    this.highlight(place);
    this.bringIntoView();
  }

  /** The position of the highlighted annotation in a list of places, or -1. */
  placeAmong(places) {
    return places.findIndex(({ frame, index }) => frame === this.highlighted?.frame && index === this.highlighted.index);
  }

  highlight(place) {
    this.update({ highlighted: place });
    refreshFindings();
  }

  bringIntoView() {
    const { top, bottom } = this.pane.stage.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) this.pane.stage.scrollIntoView();
  }

  choose(tool) {
    for (const pane of this.panes) pane.stroke = pane.crosshair = null;
    this.update({ tool });
  }

  load() {
    this.loader.want(this.panes, this.#scrolled);
    this.update();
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

  #draw() {
    this.dataset.panes = this.panes.length;
    for (const pane of this.panes) pane.draw();
    if (this.pane.shown) this.dataset.shown = this.pane.shown.token;
    refreshControls(this);
    refreshInspector(this);
  }
}

customElements.define("scan-viewer", ScanViewer);
