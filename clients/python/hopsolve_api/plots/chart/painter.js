// Draws the view on a canvas: the machines' names on the left, the time axis and the due dates on top, and the bars.

const FONT = "11px system-ui, sans-serif";
const BOLD_FONT = `600 ${FONT}`;
// In pixels.
const LINE = 15; // of text
const WIDEST_NAME = 150; // of a machine
const GAP = 4; // beside a text
const TALLEST_ROW = 46;
const CLOCK_TICK_ROOM = 42;
const DAY_TICK_ROOM = 96;
const LEAST_NAMED_BAR = 10;
const THINNEST_BAR = 0.75;

const MOST_NAME_SHARE = 0.22; // of the width, for the machines' names
const GRID = "rgb(0 0 0 / 0.08)";
const DAY_GRID = "rgb(0 0 0 / 0.3)";
const FADED = 0.2; // the opacity of work that does not stand out

class Painter {
  constructor(canvas, plan, view) {
    this.canvas = canvas;
    this.plan = plan;
    this.view = view;
    this.context = canvas.getContext("2d");
    this.marks = new Marks(this.context);
    this.textWidths = new Map();
    this.dueOrders = plan.orders.filter(({ due }) => due !== null);
    this.dueOrders.sort((one, other) => one.lateness - other.lateness); // so that the late ones are drawn on top
    this.axisHeight = (plan.isDated ? 2 : 1) * LINE + GAP;
    this.top = this.axisHeight + (this.dueOrders.length > 0 ? LINE : 0);
    this.left = 0;
  }

  /** Return the height that the canvas takes. `scale` is the number of its dots to a pixel. */
  resize(width, mostHeight, scale) {
    const { canvas, context, plan } = this;
    const height = Math.round(Math.min(this.top + plan.rows.length * TALLEST_ROW + LINE, mostHeight));
    canvas.width = Math.round(width * scale);
    canvas.height = Math.round(height * scale);
    context.scale(scale, scale);
    context.font = FONT;
    context.textBaseline = "middle";
    const widestName = plan.rows.reduce(
      (most, { name }) => Math.max(most, this.textWidth(name)),
      this.textWidth("due"),
    );
    this.left = Math.ceil(Math.min(widestName, WIDEST_NAME, MOST_NAME_SHARE * width)) + 2 * GAP;
    this.view.resize(width - this.left, height - this.top - LINE);
    return height;
  }

  textWidth(text) {
    if (!this.textWidths.has(text)) this.textWidths.set(text, this.context.measureText(text).width);
    return this.textWidths.get(text);
  }

  text(text, x, y, colour, align = "left") {
    this.context.fillStyle = colour;
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }

  /** Only as much of it as is near the view, since a canvas is slow or wrong with huge shapes. */
  box(row, { start, end }) {
    const { view } = this;
    const x = Math.max(view.x(start), -LINE);
    const right = Math.min(view.x(end), view.width + LINE);
    return { x, y: view.y(row), width: Math.max(right - x, THINNEST_BAR), height: view.rowHeight };
  }

  inView(stretches) {
    const { start, end } = this.view;
    return stretches.filter((stretch) => stretch.end >= start && stretch.start <= end);
  }

  rowsInView() {
    const first = Math.floor(this.view.topRow);
    const end = Math.min(Math.ceil(this.view.rowAt(this.view.height)), this.plan.rows.length);
    return Array.from({ length: end - first }, (_, index) => first + index);
  }

  /** Draw inside a rectangle, in the view's pixels. */
  within(x, y, width, height, draw) {
    const { context } = this;
    context.save();
    context.translate(this.left, this.top);
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    draw();
    context.restore();
  }

  /** `standsOut` tells which operations do, and is null if all are alike. `followed` is an order or null. */
  paint(standsOut, followed) {
    const { context, view, left, top } = this;
    context.fillStyle = "white";
    context.fillRect(0, 0, left + view.width + 1, top + view.height + LINE + 1);
    this.within(-left, 0, left - 1, view.height, () => this.machineNames());
    this.within(0, 0, view.width, view.height, () => this.calendars());
    this.within(0, -top, view.width, top + view.height, () => this.axis());
    this.within(0, 0, view.width, view.height, () => this.bars(standsOut, followed));
    this.within(0, -top, view.width, top + view.height + LINE, () => this.dates(followed));
    if (this.dueOrders.length > 0) this.text("due", left - GAP, top - LINE / 2, MUTED, "right");
  }

  machineNames() {
    const { view } = this;
    const every = Math.ceil((LINE - GAP) / view.rowHeight);
    for (const row of this.rowsInView().filter((shown) => shown % every === 0)) {
      const y = Math.max(view.y(row + 0.5), view.topRow === 0 ? LINE / 2 : -Infinity);
      this.text(this.cutToFit(this.plan.rows[row].name, this.left - 2 * GAP), -GAP, y, INK, "right");
    }
  }

  /** Cut the middle, as names often differ only at their ends. */
  cutToFit(name, room) {
    const characters = [...name];
    let text = name;
    for (let kept = Math.floor(characters.length / 2); kept > 0 && this.textWidth(text) > room; kept--) {
      text = `${characters.slice(0, kept).join("")}…${characters.slice(-kept).join("")}`;
    }
    return text;
  }

  calendars() {
    const { marks, view } = this;
    for (const row of this.rowsInView()) {
      const { breaks, downtime } = this.plan.rows[row];
      for (const stretch of this.inView(breaks)) marks.break(this.box(row, stretch));
      for (const stretch of this.inView(downtime)) marks.downtime(this.box(row, stretch));
      if (view.rowHeight >= LINE) marks.line(0, view.y(row + 1), view.width, view.y(row + 1), FAINT, 1);
    }
  }

  axis() {
    const { marks, plan, view } = this;
    const ticks = plan.isDated
      ? clockTicks(view.start, view.end, view.lengthOf(CLOCK_TICK_ROOM))
      : numberTicks(view.start, view.end, view.lengthOf(this.numberRoom()));
    const y = this.axisHeight - this.top - LINE / 2;
    for (const { position, text } of ticks) {
      const x = view.x(position);
      const half = this.textWidth(text) / 2;
      marks.line(x, y + LINE / 2, x, view.height, GRID, 1);
      if (x >= half && x <= view.width - half) this.text(text, x, y, MUTED, "center");
    }
    if (plan.isDated) this.days();
    marks.line(0, 0, view.width, 0, MUTED, 1);
  }

  numberRoom() {
    const decimals = this.view.length < 100 ? ".000" : "";
    return this.textWidth(NUMBERS.format(Math.round(this.view.end)) + decimals) + CLOCK_TICK_ROOM;
  }

  days() {
    const { view } = this;
    const ticks = dayTicks(view.start, view.end, view.lengthOf(DAY_TICK_ROOM));
    ticks.forEach(({ position, text }, index) => {
      const x = view.x(position);
      const next = index + 1 < ticks.length ? view.x(ticks[index + 1].position) : view.width;
      const textX = Math.max(x, 0) + GAP;
      const [weekday] = text.split(" ");
      const fitting = [text, weekday].find((name) => textX + this.textWidth(name) <= next);
      if (fitting !== undefined) this.text(fitting, textX, LINE / 2 + 1 - this.top, INK);
      if (x < 0) return;
      this.marks.line(x, -this.top, x, LINE - this.top, MUTED, 1);
      this.marks.line(x, this.axisHeight - this.top, x, view.height, DAY_GRID, 1);
    });
  }

  bars(standsOut, followed) {
    const { context } = this;
    const rows = this.rowsInView().map((row) => this.plan.rows[row]);
    const operations = rows.flatMap((row) => this.inView(row.operations));
    const setups = rows.flatMap((row) => this.inView(row.setups));
    context.globalAlpha = standsOut === null ? 1 : FADED;
    this.operations(operations, setups);
    if (standsOut === null) return;
    context.globalAlpha = 1;
    if (followed !== null) this.route(followed);
    const chosen = operations.filter(standsOut);
    const theirSetups = setups.filter(({ operation }) => standsOut(operation));
    this.operations(chosen, theirSetups);
    if (followed === null) return;
    for (const operation of chosen) this.marks.followed(this.box(operation.row, operation));
  }

  /** Layer by layer, so that no bar hides a neighbour's sign. */
  operations(operations, setups) {
    const { marks } = this;
    const colour = ({ order }) => ORDER_COLOURS[order.index % ORDER_COLOURS.length];
    for (const setup of setups) marks.setup(this.box(setup.operation.row, setup));
    for (const operation of operations) {
      if (operation.duration === 0) continue;
      if (operation.pieces !== null) marks.pause(this.box(operation.row, operation));
      for (const piece of operation.pieces === null ? [operation] : this.inView(operation.pieces)) {
        this.piece(operation, this.box(operation.row, piece), colour(operation));
      }
    }
    for (const operation of operations) {
      if (operation.duration === 0) marks.instant(this.box(operation.row, operation), colour(operation));
      if (operation.before !== null) marks.moved(this.box(operation.row, operation.pieces?.[0] ?? operation));
      if (operation.isPinned) marks.pinned(this.box(operation.row, operation));
    }
  }

  piece(operation, box, colour) {
    this.marks.work(box, colour);
    if (operation.order.lateness > 0) this.marks.late(box);
    if (operation.hasBegun) this.marks.begun(box);
    if (box.width >= LEAST_NAMED_BAR && box.height >= LINE) this.orderName(operation.order, box);
  }

  /** In full if it fits, or else short, or else short and upright. */
  orderName(order, box) {
    const { context } = this;
    const left = Math.max(box.x, 0);
    const width = Math.min(box.x + box.width, this.view.width) - left;
    const x = left + width / 2;
    const y = box.y + box.height / 2;
    const fitting = [order.name, order.shortName].find((name) => this.textWidth(name) + 2 <= width);
    if (fitting !== undefined) {
      this.text(fitting, x, y, INK, "center");
    } else if (width >= LEAST_NAMED_BAR && this.textWidth(order.shortName) <= (1 - 2 * BAR_INSET - BAND) * box.height) {
      context.save();
      context.translate(x, y);
      context.rotate(-Math.PI / 2);
      this.text(order.shortName, 0, 1, INK, "center");
      context.restore();
    }
  }

  /** The links between an order's steps, and where those were that have moved. */
  route(order) {
    const { marks, view } = this;
    order.operations.forEach(({ row, start, end, before, pieces }, step) => {
      if (before !== null && before.row !== null) {
        const length = (pieces ?? [{ start, end }]).reduce((sum, piece) => sum + piece.end - piece.start, 0);
        const former = { start: before.start, end: before.start + length };
        for (const stretch of this.inView([former])) marks.formerPlace(this.box(before.row, stretch));
      }
      const next = order.operations[step + 1];
      if (next !== undefined) marks.link(view.x(end), view.y(row + 0.5), view.x(next.start), view.y(next.row + 0.5));
    });
  }

  /** The due dates over the bars, and the upright lines with their names under them. */
  dates(followed) {
    const { marks, plan, view } = this;
    const isInView = (position) => position !== null && position >= view.start && position <= view.end;
    for (const order of followed === null ? this.dueOrders : [followed]) {
      if (isInView(order.due)) marks.due(view.x(order.due), -LINE / 2, order.lateness > 0);
    }
    const lines = [
      { name: "now", position: plan.now, mark: "nowLine", colour: NOW },
      { name: "due", position: followed?.due ?? null, mark: "dueLine", colour: INK },
      { name: "deadline", position: followed?.deadline ?? null, mark: "deadlineLine", colour: ALARM },
    ].filter(({ position }) => isInView(position));
    lines.sort((one, other) => one.position - other.position);
    this.context.font = BOLD_FONT;
    const room = (name) => this.context.measureText(name).width + GAP;
    let free = 0; // where the last name ends
    let needed = lines.reduce((sum, { name }) => sum + room(name), 0); // by the names to come
    for (const { name, position, mark, colour } of lines) {
      const x = view.x(position);
      const textX = clamp(x - room(name) / 2, free, view.width - needed);
      marks[mark](x, 0, view.height);
      this.text(name, textX, view.height + LINE / 2 + 1, colour);
      free = textX + room(name);
      needed -= room(name);
    }
  }
}
