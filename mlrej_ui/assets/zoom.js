// A picture that zooms by wheel, click or key, and pans by dragging or with Shift and the arrows.

import { button, h } from "./dom.js";

const MOST = 16;
const STEP = 1.6;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Zoom {
  #scale = 1;
  #x = 0;
  #y = 0;

  /** `detailed` is the address of a larger copy, which is fetched at the first zoom. */
  constructor(image, detailed) {
    this.detailed = detailed;
    this.layer = h("div", { class: "layer" }, image);
    this.frame = h("div", { class: "frame" }, this.layer);
    const controls = h(
      "div",
      { class: "controls" },
      button("−", "", () => this.#zoom(1 / STEP), { "aria-label": "Zoom out" }),
      button("+", "", () => this.#zoom(STEP), { "aria-label": "Zoom in" }),
    );
    this.element = h("div", { class: "zoom" }, this.frame, controls);
    this.#follow(this.frame);
  }

  /** Returns whether the key was one of ours. */
  press({ key, shiftKey }) {
    if (key === "+" || key === "=") this.#zoom(STEP);
    else if (key === "-") this.#zoom(1 / STEP);
    else if (shiftKey && key in ARROWS) this.#move(...ARROWS[key].map((sign) => 80 * sign));
    else return false;
    return true;
  }

  #follow(frame) {
    let dragged;
    frame.onwheel = (event) => {
      event.preventDefault();
      this.#zoom(STEP ** -Math.max(-1, Math.min(event.deltaY / 100, 1)), event);
    };
    frame.onpointerdown = (event) => {
      dragged = 0;
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = ({ pointerId, movementX, movementY }) => {
      if (!frame.hasPointerCapture(pointerId)) return;
      dragged += Math.hypot(movementX, movementY);
      this.#move(movementX, movementY);
    };
    frame.onclick = (event) => {
      if (dragged < 5) this.#zoom(this.#scale > 1 ? 0 : STEP ** 2, event);
    };
  }

  #zoom(factor, pointer) {
    const box = this.frame.getBoundingClientRect();
    const x = pointer ? pointer.clientX - box.left : box.width / 2;
    const y = pointer ? pointer.clientY - box.top : box.height / 2;
    const growth = Math.min(Math.max(this.#scale * factor, 1), MOST) / this.#scale;
    this.#scale = Math.round(this.#scale * growth * 1000) / 1000;
    this.#move((x - this.#x) * (1 - growth), (y - this.#y) * (1 - growth));
    if (this.#scale > 1 && !this.larger) {
      this.larger = h("img", { src: this.detailed, alt: "" });
      this.larger.onload = () => this.layer.append(this.larger);
    }
  }

  #move(dx, dy) {
    const within = (at, side) => Math.min(Math.max(at, side * (1 - this.#scale)), 0);
    this.#x = within(this.#x + dx, this.frame.clientWidth);
    this.#y = within(this.#y + dy, this.frame.clientHeight);
    this.layer.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
    this.frame.classList.toggle("zoomed", this.#scale > 1);
  }
}
