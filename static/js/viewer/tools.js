// What a stroke does. A stroke is a list of points, in fractions of the image, from the mouse,
// a finger or the keyboard's crosshair. `shape` is the annotation that it makes; `finish` keeps it.

import { editText } from "./inspector.js";
import { boxAround, fraction, isSlip } from "./shapes.js";

const SPOT = 28; // CSS pixels from a tap to the sides of its box
const REACH = 10;
const inside = ({ x, y }) => x >= 0 && x <= 1 && y >= 0 && y <= 1;
const corner = ({ x, y }) => [fraction(x), fraction(y)];
const ends = (stroke) => [stroke[0], stroke.at(-1)].map(corner);

function drawing(hint, presses, shape) {
  return { hint, presses, shape, finish: (pane, stroke) => pane.viewer.editor.add(pane, shape(stroke)) };
}

function placing(hint, place) {
  return { hint, presses: 1, finish: (pane, [at]) => inside(at) && place(pane, pane.viewer.editor, at) };
}

/**
 * `presses` is how many times Enter makes a stroke. With one, dragging is left free to pan.
 * A tool that `selects` also drags marks.
 */
export const TOOLS = {
  pan: { selects: true },
  window: { hint: "Drag across for contrast, up and down for brightness" },
  measure: {
    hint: "Drag to measure",
    presses: 2,
    shape: (stroke) => ({ kind: "measurement", points: ends(stroke) }),
    finish(pane, stroke) {
      const ruler = this.shape(stroke);
      if (pane.viewer.editor?.annotates) pane.viewer.editor.add(pane, ruler);
      else pane.shown.ruler = isSlip(ruler, pane.placement) ? null : ruler;
    },
  },
  arrow: drawing("Drag towards what the arrow points at", 2, (stroke) => ({ kind: "arrow", points: ends(stroke) })),
  box: drawing("Drag to draw a box", 2, (stroke) => ({ kind: "box", points: boxAround(ends(stroke)) })),
  outline: drawing("Drag around the lesion", Infinity, (stroke) => ({ kind: "outline", points: stroke.map(corner) })),
  point: placing("Click or tap to mark the lesion", (pane, editor, at) => {
    editor.add(pane, { kind: "point", points: [corner(at)] }, { alone: true });
  }),
  spot: {
    selects: true,
    ...placing("Tap the lesion to mark it", (pane, editor, { x, y }) => {
      const { width, height } = pane.placement;
      const corners = [-SPOT, SPOT].map((side) => corner({ x: x + side / width, y: y + side / height }));
      editor.add(pane, { kind: "box", points: boxAround(corners) }, { alone: true });
    }),
  },
  label: placing("Click or tap where the words go", (pane, editor, at) => {
    editor.add(pane, { kind: "label", points: [corner(at)] });
    pane.viewer.choose("pan");
    editText(pane.viewer);
  }),
  erase: placing("Click or tap a mark to remove it", (pane, editor, { x, y }) => {
    editor.remove(pane.shown, pane.overlay.indexAt([x, y], REACH));
  }),
};
