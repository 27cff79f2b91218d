// Where a frame lies in the patient, and how large things in it are.

const PARALLEL = Math.cos(Math.PI / 6);
const OPPOSITES = { L: "R", R: "L", A: "P", P: "A", H: "F", F: "H" };

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const normalOf = ({ cosines: [a, b, c, d, e, f] }) => [b * f - c * e, c * d - a * f, a * e - b * d];

/**
 * The frame of `other`'s stack that is level with `frame`, to within so many millimetres, or null.
 * Of those that are equally near, as in a cine loop, it is `other`.
 */
export function levelWith(frame, other, within = Infinity) {
  const { frames, frameOfReference } = other.stack;
  if (frame.stack === other.stack) return frame;
  if (!frame.centre || !frameOfReference || frameOfReference !== frame.stack.frameOfReference) return null;
  let nearest = null;
  for (const each of [other, ...frames]) {
    const normal = each.centre && normalOf(each);
    if (!normal || Math.abs(dot(normal, normalOf(frame))) < PARALLEL) continue;
    const distance = Math.abs(dot(normal, each.centre) - dot(normal, frame.centre));
    if (distance < within) [nearest, within] = [each, distance];
  }
  return nearest;
}

export function edgeLetters({ orientation: [right, bottom] = [] }) {
  const opposite = (letters) => letters?.replace(/./g, (letter) => OPPOSITES[letter] ?? "");
  return { right, bottom, left: opposite(right), top: opposite(bottom) };
}

/** The frame's size in millimetres at the scale that holds between points. See Placement.spacing_at. */
function sizeAt(points, frame) {
  if (!frame.scales) return frame.millimetres;
  const sizes = [];
  for (const [left, top, right, bottom, ...size] of frame.scales) {
    const inside = ([x, y]) => left <= x && x <= right && top <= y && y <= bottom;
    if (points.some(inside) && size.includes(0)) return null;
    if (points.every(inside)) sizes.push(size);
  }
  return new Set(sizes.map(String)).size === 1 ? sizes[0] : null;
}

export function lengthOf(points, frame) {
  const [[x1, y1], [x2, y2]] = points;
  const across = ([width, height]) => Math.hypot((x2 - x1) * width, (y2 - y1) * height);
  const size = sizeAt(points, frame);
  if (size) return `${across(size).toFixed(1)} mm`;
  return frame.scales ? "no scale here" : `${Math.round(across([frame.width, frame.height]))} px`;
}
