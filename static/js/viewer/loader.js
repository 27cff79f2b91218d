// Fetches frames nearest first, and forgets the far ones when a stack would not fit in memory.

const PARALLEL = 3;
const NEARBY = 4;
const PIXEL_BUDGET = 80e6; // 300 CT slices

async function fetchPicture(url) {
  const picture = new Image();
  // Not decode(): it rejects when many large images are held at once.
  await new Promise((onload, onerror) => Object.assign(picture, { onload, onerror, src: url }));
  return picture;
}

async function fetchValues(url) {
  const response = await fetch(url);
  const layout = response.headers.get("X-Values");
  if (!layout) throw new Error(`No values: ${response.status}`);
  const values = JSON.parse(layout);
  const Samples = values.bytes === 2 ? Uint16Array : Uint8Array;
  return { ...values, samples: new Samples(await response.arrayBuffer()) };
}

const byDistance = (a, b) => a.distance - b.distance;
const FETCHERS = { picture: fetchPicture, values: fetchValues };

/** Sets `frame.picture` (the display image) or `frame.values` (full depth) as they arrive. */
export class Loader {
  #queue = [];
  #pending = new Set();
  #failed = new Set();
  #held = new Set();

  constructor(urlOf, onSettled) {
    this.urlOf = urlOf;
    this.onSettled = onSettled;
  }

  /** Load each pane's frame and its neighbours; with `eager`, as much of their stacks as fits. */
  want(panes, eager) {
    const wanted = panes.flatMap(({ frame, needed }) => {
      const fitting = Math.max(1, Math.floor(PIXEL_BUDGET / panes.length / (frame.width * frame.height)));
      this.#failed.delete(this.urlOf(frame, needed));
      return frame.stack.frames
        .map((one) => ({ frame: one, kind: needed, distance: Math.abs(one.index - frame.index) }))
        .sort(byDistance)
        .slice(0, fitting);
    });
    const kept = new Set(wanted.map(({ frame }) => frame));
    for (const other of this.#held) {
      if (kept.has(other)) continue;
      this.#held.delete(other);
      other.picture = other.values = undefined;
    }
    this.#queue = wanted.filter(({ distance }) => eager || distance <= NEARBY).sort(byDistance);
    this.#pump();
  }

  hasFailed(frame, kind) {
    return this.#failed.has(this.urlOf(frame, kind));
  }

  stop() {
    this.#queue = [];
  }

  #pump() {
    const parallel = this.#held.size ? PARALLEL : 1; // the first image has the line to itself
    while (this.#pending.size < parallel && this.#queue.length) {
      const { frame, kind } = this.#queue.shift();
      const url = this.urlOf(frame, kind);
      if (!frame[kind] && !this.#pending.has(url) && !this.#failed.has(url)) this.#load(frame, kind, url);
    }
  }

  async #load(frame, kind, url) {
    this.#pending.add(url);
    try {
      frame[kind] = await FETCHERS[kind](url);
      this.#held.add(frame);
    } catch {
      this.#failed.add(url);
    }
    this.#pending.delete(url);
    this.onSettled(frame);
    this.#pump();
  }
}
