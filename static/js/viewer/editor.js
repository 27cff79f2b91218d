// Adding, selecting, changing and removing marks, and undoing any of that.

import { AnnotationField, KeysField, PointField, PolygonField } from "./fields.js";
import { isEnclosing, isSlip } from "./shapes.js";

function fieldFor({ mode, field, perImage }, start) {
  if (mode === "annotate") return new AnnotationField(field);
  return mode === "point" ? new PointField(field) : new PolygonField(field, perImage ? null : start);
}

export class Editor {
  /** The key of the finding that new annotations are tied to. */
  finding = "";
  /** The selection as it is being dragged, until it is let go. */
  dragged = null;
  #selected = null;
  #history = [];

  constructor(viewer) {
    const { settings } = viewer;
    this.viewer = viewer;
    this.annotates = settings.mode === "annotate";
    this.marks = fieldFor(settings, viewer.start);
    this.keys = settings.keysField ? new KeysField(settings.keysField) : null;
  }

  on(frame) {
    return this.marks.on(frame);
  }

  isSelected(frame, index) {
    return frame === this.viewer.frame && frame === this.#selected?.frame && index === this.#selected.index;
  }

  get selectedIndex() {
    return this.#selected?.frame === this.viewer.frame ? this.#selected.index : -1;
  }

  get selection() {
    return this.on(this.viewer.frame)[this.selectedIndex];
  }

  /** An index of -1 selects nothing. */
  select(frame, index) {
    if (!this.isSelected(frame, index)) this.#selected = { frame, index };
    this.viewer.update();
  }

  add(pane, annotation, { alone = false } = {}) {
    const { shown: frame, window } = pane;
    if (isSlip(annotation, pane.placement)) return;
    const others = alone ? [] : this.on(frame);
    const kept = this.annotates ? { ...annotation, window: window ?? undefined, finding: this.finding || undefined } : annotation;
    this.#remember(frame);
    this.marks.put(frame, [...others, kept]);
    if (isEnclosing(annotation)) this.keys?.set(frame, true);
    // The arrow keys move a selection, so only what is likely to be changed next becomes one.
    this.select(frame, this.annotates || this.viewer.tool === "spot" ? others.length : -1);
  }

  /** Changes in a row with the same `burst`, such as typing, are undone as one. */
  change(changes, burst) {
    const { frame } = this.viewer;
    const { selection, selectedIndex } = this;
    if (!selection) return;
    const last = this.#history.at(-1);
    if (!burst || last?.burst !== burst || last.selected !== this.#selected) this.#remember(frame, burst);
    this.marks.put(frame, this.on(frame).with(selectedIndex, { ...selection, ...changes }));
  }

  remove(frame, index) {
    if (index >= 0) this.#leave(frame, this.on(frame).toSpliced(index, 1));
  }

  clear(frame) {
    this.#leave(frame, []);
  }

  toggleKey(frame) {
    this.#remember(frame);
    this.keys.set(frame, !this.keys.has(frame));
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** It goes back to that image, so that nothing changes unseen. */
  undo() {
    if (!this.canUndo) return;
    const { frame, texts } = this.#history.pop();
    for (const [field, text] of texts) field.text = text;
    this.#selected = null;
    this.viewer.highlight(null);
    this.viewer.showImage(frame.token);
  }

  #leave(frame, annotations) {
    this.#remember(frame);
    this.marks.put(frame, annotations);
    this.#selected = null;
    this.viewer.highlight(null);
  }

  #remember(frame, burst) {
    const texts = [this.marks, this.keys].filter(Boolean).map((field) => [field, field.text]);
    this.#history.push({ frame, texts, burst, selected: this.#selected });
  }
}
