// Puts pixels on the canvas: the display image or windowed values, inversion and the heat map.

import { clamp } from "./view.js";

const HEAT_FLOOR = 0.15;
const OVERSAMPLING = 1.5;

function canvasOf(image, canvas = document.createElement("canvas")) {
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** Clear where cold, then from red to yellow. */
function heatLayer(rows) {
  const image = new ImageData(rows[0].length, rows.length);
  rows.flat().forEach((heat, index) => {
    const warmth = Math.max(0, heat - HEAT_FLOOR) / (1 - HEAT_FLOOR);
    image.data.set([255, 40 + 190 * warmth ** 2, 60, 135 * Math.sqrt(warmth)], 4 * index);
  });
  return canvasOf(image);
}

function shades({ bytes, offset, step, invert }, { level, width }) {
  const table = new Uint8ClampedArray(256 ** bytes);
  for (let sample = 0; sample < table.length; sample++) {
    const shade = (offset + sample * step - level) / width + 0.5;
    table[sample] = 255 * (invert ? 1 - shade : shade);
  }
  return table;
}

/** Along one axis: the samples that fall on the stage, and where on it they lie. */
function visible(start, length, samples, stage) {
  const each = length / samples;
  const stride = Math.max(1, Math.floor(1 / (each * devicePixelRatio * OVERSAMPLING)));
  const first = clamp(Math.floor(-start / each), 0, samples - 1);
  const end = clamp(Math.ceil((stage - start) / each), first + 1, samples);
  const count = Math.ceil((end - first) / stride);
  return { first, stride, count, from: start + first * each, length: (end - first) * each };
}

export class Painter {
  #scratch = document.createElement("canvas");
  #painted;

  constructor(canvas, heat) {
    this.canvas = canvas;
    this.heat = heat && heatLayer(heat);
  }

  /** Window only what is on the stage, no finer than it shows, so a mammogram is as quick as a slice. */
  #windowed(values, window, { left, top, width, height }) {
    const { columns, rows, channels, samples } = values;
    const across = visible(left, width, columns, this.canvas.clientWidth);
    const down = visible(top, height, rows, this.canvas.clientHeight);
    const image = new ImageData(across.count, down.count);
    const rgba = new Uint32Array(image.data.buffer);
    const table = shades(values, window);
    const next = channels === 3 ? 1 : 0;
    for (let row = 0, pixel = 0; row < down.count; row++) {
      let at = ((down.first + row * down.stride) * columns + across.first) * channels;
      for (let column = 0; column < across.count; column++, at += across.stride * channels) {
        rgba[pixel++] =
          0xff000000 | table[samples[at]] | (table[samples[at + next]] << 8) | (table[samples[at + 2 * next]] << 16);
      }
    }
    return [canvasOf(image, this.#scratch), across.from, down.from, across.length, down.length];
  }

  paint(frame, placement, { window, inverted, heat }) {
    const { left, top, width, height } = placement;
    const { canvas } = this;
    const size = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
    const picture = JSON.stringify([frame.token, placement, window, inverted, Boolean(heat), size]);
    if (picture === this.#painted) return; // only a mark, or the form around it, has changed
    this.#painted = picture;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.imageSmoothingQuality = "high";
    if (window) context.drawImage(...this.#windowed(frame.values, window, placement));
    else context.drawImage(frame.picture, left, top, width, height);
    if (inverted) {
      context.globalCompositeOperation = "difference";
      context.fillStyle = "white";
      context.fillRect(left, top, width, height);
      context.globalCompositeOperation = "source-over";
    }
    if (heat) context.drawImage(this.heat, left, top, width, height);
  }
}
