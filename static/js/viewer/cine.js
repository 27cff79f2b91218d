// Plays the active stack in a loop. It waits for a frame that is still loading, and skips none.

export class Cine {
  framesPerSecond = 10;
  #timer = null;

  constructor(viewer) {
    this.viewer = viewer;
  }

  get playing() {
    return this.#timer !== null;
  }

  toggle() {
    if (this.playing) this.stop();
    else this.#advance();
  }

  stop() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.viewer.update();
  }

  #advance() {
    const { frame, pane } = this.viewer;
    this.#timer = setTimeout(() => this.#advance(), 1000 / this.framesPerSecond);
    if (pane.shown === frame || pane.failed) this.viewer.scrollToSlice((frame.index + 1) % frame.stack.frames.length);
  }
}
