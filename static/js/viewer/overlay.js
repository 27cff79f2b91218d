// Marks over the image. They are drawn in CSS pixels, so lines and words keep their size at any zoom.

import { lengthOf } from "./patient.js";
import { boundsOf, distanceTo, encloses, handlesOf, isEnclosing } from "./shapes.js";
import { clamp } from "./view.js";

const [HEAD_LENGTH, HEAD_WIDTH, TICK, GAP] = [13, 5, 5, 7];

function element(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

function direction([x1, y1], [x2, y2]) {
  const length = Math.hypot(x2 - x1, y2 - y1) || 1;
  return [(x2 - x1) / length, (y2 - y1) / length];
}

/** Each kind's `path`, where its words go (`at`), and which way they lie from there (`towards`). */
const FIGURES = {
  arrow([tail, tip]) {
    const [dx, dy] = direction(tail, tip);
    const barb = (side) => [tip[0] - dx * HEAD_LENGTH - side * dy, tip[1] - dy * HEAD_LENGTH + side * dx];
    return { path: `M${tail}L${barb(0)}M${tip}L${barb(HEAD_WIDTH)} ${barb(-HEAD_WIDTH)}Z`, at: tail, towards: [-dx, -dy] };
  },
  measurement([from, to]) {
    const [dx, dy] = direction(from, to);
    const tick = ([x, y]) => `M${x - dy * TICK} ${y + dx * TICK}L${x + dy * TICK} ${y - dx * TICK}`;
    // Past its right-hand end, so as not to cover what is measured.
    const [at, towards] = dx < 0 ? [from, [-dx, -dy]] : [to, [dx, dy]];
    return { path: `M${from}L${to}${tick(from)}${tick(to)}`, at, towards };
  },
  label: ([at]) => ({ path: "", at, towards: [0, 0] }),
  outline(corners) {
    const { left, top, right } = boundsOf(corners);
    return { path: `M${corners.join("L")}Z`, at: [(left + right) / 2, top], towards: [0, -1] };
  },
};

const boxAt = ([x, y]) => ({ x: x - TICK, y: y - TICK, width: 2 * TICK, height: 2 * TICK });
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export class Overlay {
  #nodes = [];
  #notes = [];
  #targets = [];

  constructor(stage) {
    this.stage = stage;
  }

  begin({ left, top, width, height }, frame) {
    this.onStage = ([x, y]) => [left + x * width, top + y * height];
    this.frame = frame;
    [this.#nodes, this.#notes, this.#targets] = [[], [], []];
    return this;
  }

  /** With an `index`, `indexAt` can find it. */
  annotation(annotation, style, index) {
    const { kind = "", text } = annotation;
    const points = annotation.points.map(this.onStage);
    if (index !== undefined) this.#targets.push({ index, points, closed: isEnclosing(annotation) });
    if (kind === "point") return this.point(annotation.points[0], "mine");
    const { path, at, towards } = (FIGURES[kind] ?? FIGURES.outline)(points);
    this.#nodes.push(element("path", { d: path, class: `${kind} ${style}` }));
    const length = kind === "measurement" && lengthOf(annotation.points, this.frame);
    const words = [text, length].filter(Boolean).join(": ") || (kind === "label" && "•");
    const { left, top, right, bottom } = boundsOf(points);
    if (words && right >= 0 && bottom >= 0 && left <= this.stage.clientWidth && top <= this.stage.clientHeight) {
      const node = Object.assign(document.createElement("span"), { className: style, textContent: words });
      const ends = points.length === 2 ? points.map(boxAt) : [];
      this.#notes.push({ node, at, towards, index, ends });
    }
  }

  handles(annotation) {
    for (const [cx, cy] of handlesOf(annotation).map(this.onStage)) {
      this.#nodes.push(element("circle", { cx, cy, r: 5, class: "handle" }));
    }
  }

  /** A miss is a cross, so that colour is not the only difference. */
  point(point, kind) {
    const [x, y] = this.onStage(point);
    const shapes = {
      miss: `M${x - 5} ${y - 5}l10 10m0-10l-10 10`,
      crosshair: `M${x - 16} ${y}h12m8 0h12M${x} ${y - 16}v12m0 8v12`,
    };
    this.#nodes.push(
      kind in shapes
        ? element("path", { d: shapes[kind], class: `point ${kind}` })
        : element("circle", { cx: x, cy: y, r: kind === "mine" ? 9 : 5, class: `point ${kind}` }),
    );
  }

  /** Draw the eye to a point, once. */
  pulse(point) {
    const [x, y] = this.onStage(point);
    const ring = Object.assign(document.createElement("span"), { className: "viewer-pulse" });
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
    this.stage.querySelector(".viewer-pulse")?.remove();
    this.stage.append(ring);
  }

  end() {
    this.stage.querySelector(".viewer-marks").replaceChildren(...this.#nodes);
    this.stage.querySelector(".viewer-notes").replaceChildren(...this.#notes.map(({ node }) => node));
    for (const note of this.#notes) note.box = { width: note.node.offsetWidth, height: note.node.offsetHeight };
    this.#notes.forEach((note, count) => this.#place(note, [...note.ends, ...this.#notes.slice(0, count).map(({ box }) => box)]));
  }

  /** Beside its mark, whole on the stage, and clear of its ends and of the words placed before it. */
  #place({ node, at, towards, box }, taken) {
    const reach = Math.max(...towards.map(Math.abs)) || 1;
    const start = (axis, size) => at[axis] + (towards[axis] / reach) * (size / 2 + GAP) - size / 2;
    const lowest = this.stage.clientHeight - box.height;
    box.x = clamp(start(0, box.width), 0, this.stage.clientWidth - box.width);
    const wanted = clamp(start(1, box.height), 0, lowest);
    const free = [wanted, ...taken.flatMap((other) => [other.y - box.height - 1, other.y + other.height + 1])]
      .filter((y) => y >= 0 && y <= lowest && !taken.some((other) => overlap({ ...box, y }, other)))
      .sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted));
    box.y = free[0] ?? wanted;
    node.style.translate = `${Math.round(box.x)}px ${Math.round(box.y)}px`;
  }

  /** The annotation at a point of the image: by its words, by its line, or else by its inside. */
  indexAt(point, reach) {
    const [x, y] = this.onStage(point);
    const note = this.#notes.findLast(({ box, index }) => index !== undefined && overlap(box, { x, y, width: 0, height: 0 }));
    const [nearest] = this.#targets
      .map((target) => ({ ...target, distance: distanceTo(target.points, [x, y]) }))
      .filter(({ distance, closed, points }) => distance <= reach || (closed && encloses(points, [x, y])))
      .sort((a, b) => a.distance - b.distance);
    return (note ?? nearest)?.index ?? -1;
  }

  handleAt(annotation, point, reach) {
    const distances = handlesOf(annotation).map((handle) => distanceTo([this.onStage(handle)], this.onStage(point)));
    const least = Math.min(...distances);
    return least <= reach ? distances.indexOf(least) : -1;
  }
}
