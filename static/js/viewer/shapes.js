// The geometry of annotations. A point is [x, y], in fractions of the image unless it says so.

import { clamp } from "./view.js";

const SMALLEST_MARK = 4; // CSS pixels

export const fraction = (value) => Number(clamp(value, 0, 1).toFixed(5));
export const isEnclosing = ({ kind }) => kind === "outline" || kind === "box";

export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

export function boxAround(points) {
  const { left, top, right, bottom } = boundsOf(points);
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

/** Is it too small to have been meant, on an image that is shown at this size? */
export function isSlip(annotation, { width, height }) {
  const { left, top, right, bottom } = boundsOf(annotation.points);
  const size = [(right - left) * width, (bottom - top) * height];
  if (isEnclosing(annotation)) return annotation.points.length < 3 || Math.min(...size) < SMALLEST_MARK;
  return annotation.points.length === 2 && Math.hypot(...size) < SMALLEST_MARK;
}

/** What it draws the eye to. */
export function focusOf({ kind, points }) {
  const { left, top, right, bottom } = boundsOf(points);
  return kind === "arrow" ? points[1] : [(left + right) / 2, (top + bottom) / 2];
}

/** A line is reshaped by its ends, and an area by the corners around it. */
export function handlesOf(annotation) {
  if (isEnclosing(annotation)) return boxAround(annotation.points);
  return annotation.points.length === 2 ? annotation.points : [];
}

/** Move it, as far as it stays whole inside the image. */
export function moved(annotation, across, down) {
  const { left, top, right, bottom } = boundsOf(annotation.points);
  const [dx, dy] = [clamp(across, -left, 1 - right), clamp(down, -top, 1 - bottom)];
  return { ...annotation, points: annotation.points.map(([x, y]) => [fraction(x + dx), fraction(y + dy)]) };
}

export function reshaped(annotation, handle, across, down) {
  const handles = handlesOf(annotation);
  const from = handles[handle];
  const to = [fraction(from[0] + across), fraction(from[1] + down)];
  if (!isEnclosing(annotation)) return { ...annotation, points: annotation.points.with(handle, to) };
  const fixed = handles[(handle + 2) % 4];
  const stretch = (value, axis) => fraction(fixed[axis] + ((value - fixed[axis]) * (to[axis] - fixed[axis])) / (from[axis] - fixed[axis]));
  const points = annotation.points.map((point) => point.map(stretch));
  return { ...annotation, points: annotation.kind === "box" ? boxAround(points) : points };
}

export function encloses(polygon, [x, y]) {
  const crossings = polygon.filter(([x1, y1], index) => {
    const [x2, y2] = polygon.at(index - 1);
    return y1 > y !== y2 > y && x < x1 + ((y - y1) / (y2 - y1)) * (x2 - x1);
  });
  return crossings.length % 2 === 1;
}

/** From a point to the nearest edge of a closed path, in any one unit. */
export function distanceTo(path, [x, y]) {
  const distances = path.map(([x1, y1], index) => {
    const [dx, dy] = [path.at(index - 1)[0] - x1, path.at(index - 1)[1] - y1];
    const along = clamp(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.hypot(x - x1 - along * dx, y - y1 - along * dy);
  });
  return Math.min(...distances);
}
