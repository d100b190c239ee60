// Turns the mouse, fingers and keys on a chart's canvas into zooming, panning, pointing and choosing.

const ZOOM_STEP = 1.6; // of a button or a key
const PAN_STEP = 0.2; // of the view, for a button or a key
const WHEEL_PIXELS_TO_DOUBLE = 300;
const WHEEL_UNIT_PIXELS = [1, 30, 400]; // by a wheel event's `deltaMode`: a pixel, a line, a page
const MOST_CLICK_TRAVEL = 6; // pixels. A pointer that goes farther drags
const SCROLL_REST = 300; // milliseconds after the page has scrolled, in which the wheel goes on scrolling it

// What each button and its keys do to the view.
const MOVES = {
  in: { keys: ["+", "="], move: (view) => view.zoom(ZOOM_STEP) },
  out: { keys: ["-"], move: (view) => view.zoom(1 / ZOOM_STEP) },
  earlier: { keys: ["ArrowLeft"], move: (view) => view.pan(PAN_STEP * view.width, 0) },
  later: { keys: ["ArrowRight"], move: (view) => view.pan(-PAN_STEP * view.width, 0) },
  up: { keys: ["ArrowUp"], move: (view) => view.pan(0, PAN_STEP * view.height) },
  down: { keys: ["ArrowDown"], move: (view) => view.pan(0, -PAN_STEP * view.height) },
  all: { keys: ["Home", "0"], move: (view) => view.showAll() },
};

class Gestures {
  static lastPageScroll = -Infinity;

  constructor(chart) {
    this.chart = chart;
    this.view = chart.view;
    this.pressed = new Map(); // the point of each pointer that is down, by its id
    this.travel = 0; // since the first went down
    const { canvas } = chart;
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.onDown(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => this.onUp(event));
    canvas.addEventListener("pointercancel", (event) => this.pressed.delete(event.pointerId));
    canvas.addEventListener("pointerleave", (event) => this.onLeave(event));
    canvas.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** In the view's pixels. */
  pointOf(event) {
    const { canvas, painter } = this.chart;
    const corner = canvas.getBoundingClientRect();
    return { x: event.clientX - corner.left - painter.left, y: event.clientY - corner.top - painter.top };
  }

  /** A wheel that is scrolling the page, or cannot zoom out any farther, is left to the page. */
  onWheel(event) {
    const { view } = this;
    const right = event.deltaX * WHEEL_UNIT_PIXELS[event.deltaMode];
    const down = event.deltaY * WHEEL_UNIT_PIXELS[event.deltaMode];
    const pans = event.shiftKey || Math.abs(right) > Math.abs(down);
    const isScrolling = event.timeStamp - Gestures.lastPageScroll < SCROLL_REST;
    const isZoomedOut = down > 0 && view.length >= view.home.length;
    if (!pans && !event.ctrlKey && (isScrolling || isZoomedOut)) return;
    event.preventDefault();
    const { x, y } = this.pointOf(event);
    if (pans) view.pan(-(right || down), 0);
    else view.zoom(2 ** (-down / WHEEL_PIXELS_TO_DOUBLE), x, y);
    this.chart.viewChanged();
  }

  onDown(event) {
    if (event.button !== 0) return;
    if (this.pressed.size === 0) this.travel = 0;
    else this.travel = Infinity; // two fingers are no click
    this.pressed.set(event.pointerId, this.pointOf(event));
    this.chart.canvas.setPointerCapture(event.pointerId);
  }

  onMove(event) {
    const point = this.pointOf(event);
    const last = this.pressed.get(event.pointerId);
    if (last === undefined) {
      this.chart.pointAt(point);
      return;
    }
    const other = [...this.pressed.values()].find((pressed) => pressed !== last);
    this.pressed.set(event.pointerId, point);
    this.travel += distance(point, last);
    this.view.pan((point.x - last.x) / this.pressed.size, (point.y - last.y) / this.pressed.size);
    if (other !== undefined) {
      const factor = Math.max(distance(point, other), 1) / Math.max(distance(last, other), 1);
      this.view.zoom(factor, (point.x + other.x) / 2, (point.y + other.y) / 2);
    }
    this.chart.viewChanged();
  }

  onUp(event) {
    const wasPressed = this.pressed.delete(event.pointerId);
    if (wasPressed && this.travel <= MOST_CLICK_TRAVEL) this.chart.chooseAt(this.pointOf(event));
  }

  /** A finger leaves as it is lifted, and what it tapped should stay described. */
  onLeave(event) {
    if (event.pointerType !== "touch") this.chart.hideTip();
  }

  onKey(event) {
    const action = Object.values(MOVES).find(({ keys }) => keys.includes(event.key));
    if (action === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action.move(this.view);
    this.chart.viewChanged();
  }
}

function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}
