// The part of the plan that is in view. Pixels count from the top left corner of the area with the bars.

const MARGIN = 0.02; // on each side of what is shown, as a share of its length
const READABLE_ROW = 24; // pixels. Thinner rows grow to this as the view zooms in
const SHORTEST_DATED_VIEW = 5 * MINUTE;
const MOST_ZOOM = 1e6; // without dates
const LEAST_RELATIVE_VIEW = 1e-11; // of the positions' size, beyond which ticks would have too many digits

class View {
  constructor(plan) {
    this.plan = plan;
    const size = Math.max(Math.abs(plan.first), Math.abs(plan.last));
    const whole = plan.last - plan.first || 1;
    this.shortest = plan.isDated ? SHORTEST_DATED_VIEW : Math.max(whole / MOST_ZOOM, size * LEAST_RELATIVE_VIEW);
    this.limits = this.padded(plan.first, plan.first + whole);
    this.home = this.padded(plan.work.start, plan.work.end > plan.work.start ? plan.work.end : plan.first + whole);
    this.width = 1;
    this.height = 1;
    this.topRow = 0; // a fraction if that row is partly out of view
    this.showAll();
  }

  padded(start, end) {
    const length = Math.max((end - start) * (1 + 2 * MARGIN), this.shortest);
    return { start: (start + end - length) / 2, length };
  }

  get end() {
    return this.start + this.length;
  }

  get rowHeight() {
    const fitting = this.height / this.plan.rows.length;
    const grown = (fitting * this.home.length) / this.length;
    return Math.max(fitting, Math.min(grown, READABLE_ROW));
  }

  get hiddenRows() {
    return Math.max(this.plan.rows.length - this.height / this.rowHeight, 0);
  }

  x(position) {
    return ((position - this.start) / this.length) * this.width;
  }

  /** Of the row's top edge. */
  y(row) {
    return (row - this.topRow) * this.rowHeight;
  }

  positionAt(x) {
    return this.start + this.lengthOf(x);
  }

  lengthOf(pixels) {
    return (pixels / this.width) * this.length;
  }

  rowAt(y) {
    return this.topRow + y / this.rowHeight;
  }

  resize(width, height) {
    this.width = width;
    this.height = height;
    this.keepInLimits();
  }

  showAll() {
    this.start = this.home.start;
    this.length = this.home.length;
    this.topRow = 0;
  }

  /** Show all of an order's operations, with its dates if the chart reaches them. */
  showOrder(order) {
    const { first, last } = this.plan;
    const dates = [order.due, order.deadline].filter((date) => date !== null && date >= first && date <= last);
    const times = extent([...order.operations, ...dates.map((date) => ({ start: date, end: date }))]);
    const rows = extent(order.operations.map(({ row }) => ({ start: row, end: row + 1 })));
    const shown = this.padded(times.start, times.end);
    const rowCount = rows.end - rows.start;
    const rowsFit = rowCount * READABLE_ROW <= this.height;
    const lengthForRows = rowsFit ? 0 : (this.home.length * rowCount) / this.plan.rows.length;
    this.length = Math.max(shown.length, lengthForRows);
    this.start = shown.start + (shown.length - this.length) / 2;
    this.topRow = (rows.start + rows.end - this.height / this.rowHeight) / 2;
    this.keepInLimits();
  }

  /** What lies under the pixel stays there. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const position = this.positionAt(x);
    const row = this.rowAt(y);
    this.length = clamp(this.length / factor, this.shortest, this.limits.length);
    this.start = position - this.lengthOf(x);
    this.topRow = row - y / this.rowHeight;
    this.keepInLimits();
  }

  /** Move the plan to the right and down, by pixels. */
  pan(right, down) {
    this.start -= this.lengthOf(right);
    this.topRow -= down / this.rowHeight;
    this.keepInLimits();
  }

  keepInLimits() {
    this.length = Math.min(this.length, this.limits.length);
    this.start = clamp(this.start, this.limits.start, this.limits.start + this.limits.length - this.length);
    this.topRow = clamp(this.topRow, 0, this.hiddenRows);
  }
}

function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}
