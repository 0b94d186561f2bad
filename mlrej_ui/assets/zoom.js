// A picture that zooms by wheel, click, pinch or key, and pans by dragging or with Shift and the arrows.

import { button, h } from "./dom.js";

/** @typedef {{ clientX: number, clientY: number }} Point */

const MAX_SCALE = 16;
const ZOOM_STEP = 1.6;
const WHEEL_NOTCH = 100;
const PAN_PIXELS = 80;
// A pointer that moved this far between press and release was dragging, not clicking.
const DRAG_PIXELS = 5;
const PANS = new Map([
  ["ArrowLeft", { x: PAN_PIXELS, y: 0 }],
  ["ArrowRight", { x: -PAN_PIXELS, y: 0 }],
  ["ArrowUp", { x: 0, y: PAN_PIXELS }],
  ["ArrowDown", { x: 0, y: -PAN_PIXELS }],
]);

export class Zoom {
  #scale = 1;
  #x = 0;
  #y = 0;
  #largerRequested = false;

  /**
   * @param {HTMLImageElement} image
   * @param {string} largerAddress A larger copy, which is fetched at the first zoom.
   */
  constructor(image, largerAddress) {
    this.largerAddress = largerAddress;
    this.layer = h("div", { class: "layer" }, image);
    this.frame = h("div", { class: "frame" }, this.layer);
    const controls = h(
      "div",
      { class: "controls" },
      button("−", "", () => this.#zoomBy(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", "", () => this.#zoomBy(ZOOM_STEP), { "aria-label": "Zoom in" }),
    );
    this.element = h("div", { class: "zoom" }, this.frame, controls);
    this.#followPointer();
  }

  /**
   * Returns whether the key was handled.
   * @param {KeyboardEvent} event
   */
  press({ key, shiftKey }) {
    const pan = PANS.get(key);
    if (key === "+" || key === "=") this.#zoomBy(ZOOM_STEP);
    else if (key === "-") this.#zoomBy(1 / ZOOM_STEP);
    else if (shiftKey && pan) this.#panBy(pan.x, pan.y);
    else return false;
    return true;
  }

  #followPointer() {
    const { frame } = this;
    let draggedPixels = 0;
    frame.onwheel = (event) => {
      event.preventDefault();
      const notches = clamp(-event.deltaY / WHEEL_NOTCH, -1, 1);
      this.#zoomBy(ZOOM_STEP ** notches, event);
    };
    /** @type {Map<number, Point>} Where each finger, or the pressed mouse, last was. */
    const pressed = new Map();
    frame.onpointerdown = (event) => {
      if (!pressed.size) draggedPixels = 0;
      pressed.set(event.pointerId, event);
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointerup = frame.onpointercancel = (event) => pressed.delete(event.pointerId);
    frame.onpointermove = (event) => {
      const before = pressed.get(event.pointerId);
      if (!before) return;
      pressed.set(event.pointerId, event);
      draggedPixels += distance(before, event);
      const other = [...pressed.values()].find((each) => each !== event);
      if (other) this.#zoomBy(distance(event, other) / (distance(before, other) || 1), other);
      else this.#panBy(event.clientX - before.clientX, event.clientY - before.clientY);
    };
    frame.onclick = (event) => {
      if (draggedPixels >= DRAG_PIXELS) return;
      const zoomed = this.#scale > 1;
      this.#zoomBy(zoomed ? 1 / this.#scale : ZOOM_STEP ** 2, event);
    };
  }

  /**
   * The point under the pointer stays where it is; without a pointer, the centre does.
   * @param {number} factor
   * @param {Point} [pointer]
   */
  #zoomBy(factor, pointer) {
    const box = this.frame.getBoundingClientRect();
    const x = pointer ? pointer.clientX - box.left : box.width / 2;
    const y = pointer ? pointer.clientY - box.top : box.height / 2;
    const scale = clamp(this.#scale * factor, 1, MAX_SCALE);
    const growth = scale / this.#scale;
    // Rounded, so that zooming in and out again ends at exactly 1.
    this.#scale = Math.round(scale * 1000) / 1000;
    this.#panBy((x - this.#x) * (1 - growth), (y - this.#y) * (1 - growth));
    if (this.#scale > 1 && !this.#largerRequested) {
      this.#largerRequested = true;
      const larger = h("img", { src: this.largerAddress, alt: "" });
      larger.onload = () => this.layer.append(larger);
    }
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  #panBy(dx, dy) {
    const overhang = this.#scale - 1;
    this.#x = clamp(this.#x + dx, -overhang * this.frame.clientWidth, 0);
    this.#y = clamp(this.#y + dy, -overhang * this.frame.clientHeight, 0);
    this.layer.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
    this.frame.classList.toggle("zoomed", this.#scale > 1);
  }
}

/**
 * @param {number} value
 * @param {number} lowest
 * @param {number} highest
 */
function clamp(value, lowest, highest) {
  return Math.min(Math.max(value, lowest), highest);
}

/** @type {(a: Point, b: Point) => number} */
const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
