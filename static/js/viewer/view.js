// How an image is being looked at. Linked viewers share one View.

const MAX_ZOOM = 40;
const shared = new Map();

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const unitsOf = (frame) => (frame.hounsfield ? "HU" : frame.stack);

export class View extends EventTarget {
  static named(name) {
    if (!name) return new View();
    if (!shared.has(name)) shared.set(name, new View());
    return shared.get(name);
  }

  constructor() {
    super();
    this.reset();
  }

  reset() {
    this.set({ zoom: 1, x: 0.5, y: 0.5, inverted: false, window: null });
  }

  /** `zoom` is 1 when the image fits; `x` and `y` are the fractions of it at the stage's centre. */
  set(changes) {
    Object.assign(this, changes);
    const slack = this.zoom === 1 ? 0 : 0.5;
    this.x = clamp(this.x, 0.5 - slack, 0.5 + slack);
    this.y = clamp(this.y, 0.5 - slack, 0.5 + slack);
    this.dispatchEvent(new Event("change"));
  }

  /** Zoom by a factor, holding one point of the image still. */
  zoomBy(factor, at = this) {
    const zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    const kept = this.zoom / zoom;
    this.set({ zoom, x: at.x + (this.x - at.x) * kept, y: at.y + (this.y - at.y) * kept });
  }

  /** Where a frame lies on a stage, in CSS pixels. */
  place(frame, stage) {
    const fit = Math.min(stage.clientWidth / frame.width, stage.clientHeight / frame.height);
    const width = frame.width * fit * this.zoom;
    const height = frame.height * fit * this.zoom;
    const left = stage.clientWidth / 2 - this.x * width;
    const top = stage.clientHeight / 2 - this.y * height;
    return { left, top, width, height };
  }

  /**
   * The window for a frame whose default is `usual`. Linked images may have different units, so
   * it is kept relative to the default, and holds as it is only for frames with the same units.
   */
  windowFor(frame, usual) {
    if (!this.window) return usual;
    const { shift, stretch } = this.window;
    return this.fixedWindowFor(frame) ?? { level: usual.level + shift * usual.width, width: usual.width * stretch };
  }

  fixedWindowFor(frame) {
    return this.window?.units === unitsOf(frame) ? this.window.fixed : null;
  }

  setWindow(frame, usual, { level, width }) {
    width = clamp(width, usual.width / 2000, usual.width * 200);
    const shift = (level - usual.level) / usual.width;
    this.set({ window: { shift, stretch: width / usual.width, fixed: { level, width }, units: unitsOf(frame) } });
  }

  /** Take a window in a frame's own units or, given none, each image's default. */
  fixWindow(frame, fixed) {
    this.set({ window: fixed ? { shift: 0, stretch: 1, fixed, units: unitsOf(frame) } : null });
  }
}
