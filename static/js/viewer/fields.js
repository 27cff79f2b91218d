// What the user marks lives in the page's form fields, as JSON; the viewer keeps no other copy.
// Whatever a field's format, `on` and `put` deal in a frame's list of annotations.

import { boxAround } from "./shapes.js";

class Field {
  #parsed = {};

  constructor(id) {
    this.id = id;
  }

  // Looked up on each use, because htmx may replace the form without replacing the viewer.
  get #input() {
    return document.getElementById(this.id);
  }

  get text() {
    return this.#input?.value;
  }

  set text(text) {
    if (text === this.text) return;
    this.#input.value = text;
    this.#input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  read() {
    const { text } = this;
    if (text !== this.#parsed.text) this.#parsed = { text, value: text ? JSON.parse(text) : null };
    return this.#parsed.value;
  }

  write(value) {
    this.text = value ? JSON.stringify(value) : "";
  }
}

export class PointField extends Field {
  on(frame) {
    const point = this.read();
    return point && (point.image ?? frame.token) === frame.token ? [{ kind: "point", points: [[point.x, point.y]] }] : [];
  }

  put(frame, annotations) {
    const [x, y] = annotations.at(-1)?.points[0] ?? [];
    this.write(annotations.length && { x, y, image: frame.token });
  }
}

/** A list of polygons on `onlyFrame` or, without one, lists by image token. */
export class PolygonField extends Field {
  constructor(id, onlyFrame) {
    super(id);
    this.onlyFrame = onlyFrame;
  }

  on(frame) {
    const polygons = this.onlyFrame ? frame === this.onlyFrame && this.read() : this.read()?.[frame.token];
    return (polygons || []).map((points) => ({ kind: `${boxAround(points)}` === `${points}` ? "box" : "outline", points }));
  }

  put(frame, annotations) {
    const polygons = annotations.map(({ points }) => points);
    if (!this.onlyFrame) this.write({ ...this.read(), [frame.token]: polygons });
    else if (frame === this.onlyFrame) this.write(polygons.length && polygons);
  }
}

export class AnnotationField extends Field {
  on(frame) {
    return this.read()?.[frame.token] ?? [];
  }

  put(frame, annotations) {
    this.write({ ...this.read(), [frame.token]: annotations });
  }
}

export class KeysField extends Field {
  has(frame) {
    return Boolean(this.read()?.includes(frame.token));
  }

  set(frame, isKey) {
    if (isKey === this.has(frame)) return;
    const others = (this.read() ?? []).filter((token) => token !== frame.token);
    this.write(isKey ? [...others, frame.token] : others);
  }
}
