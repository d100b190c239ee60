// One chart with its controls, tooltip, legend and tables. Users' texts reach the page only as text nodes.

const MOST_LATE_ROWS = 15;
const MOST_STEP_ROWS = 200;
const MOST_WINDOW_SHARE = 0.72; // of the window's height
// In pixels.
const LEAST_HEIGHT_LIMIT = 260;
const POINTER_REACH = 4;
const TIP_OFFSET = 14;
const SWATCH = { x: 4, y: 0, width: 22, height: 20 };
const PRINTED = { width: 1000, height: 480 }; // leaves room for the legend on a landscape page
const PRINT_SCALE = 3; // dots to a pixel, which makes about 300 to an inch

// The operations that each entry of the menu lets stand out.
const HIGHLIGHTS = {
  late: (operation) => operation.order.lateness > 0,
  moved: (operation) => operation.before !== null,
  begun: (operation) => operation.hasBegun,
  pinned: (operation) => operation.isPinned,
};

/** Children are nodes or texts. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function table(headings, rows) {
  const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const body = element("tbody", ...rows.map((cells) => line("td", cells)));
  return element("table", element("thead", line("th", headings)), body);
}

function factList(facts) {
  return element("dl", ...facts.flatMap(([heading, text]) => [element("dt", heading), element("dd", text)]));
}

class Chart {
  constructor(root, plan) {
    this.root = root;
    this.plan = plan;
    this.view = new View(plan);
    this.canvas = this.part("canvas");
    this.painter = new Painter(this.canvas, plan, this.view);
    this.followed = null;
    this.matches = []; // of the search
    this.isAwake = false;
    this.isPaintDue = false;
    this.part(".summary").textContent = planSummary(plan);
    this.listLateOrders();
    this.drawLegend();
    this.connectControls();
    new Gestures(this);
    new ResizeObserver(() => this.isAwake && this.wake()).observe(this.part(".width"));
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  connectControls() {
    for (const button of this.root.querySelectorAll("[data-move]")) {
      button.addEventListener("click", () => {
        MOVES[button.dataset.move].move(this.view);
        this.viewChanged();
      });
    }
    const search = this.part("input");
    search.addEventListener("input", () => {
      this.matches = findOrders(this.plan, search.value);
      this.showMatch(0);
    });
    search.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.showMatch((this.matches.indexOf(this.followed) + 1) % this.matches.length);
    });
    const menu = this.part("select");
    for (const option of [...menu.options]) {
      if (option.value in HIGHLIGHTS && !this.plan.operations.some(HIGHLIGHTS[option.value])) option.remove();
    }
    menu.parentElement.hidden = menu.options.length === 1;
    menu.addEventListener("change", () => this.choose(null));
    this.part(".stop").addEventListener("click", () => this.choose(null));
    this.root.addEventListener("keydown", ({ key }) => key === "Escape" && this.choose(null));
  }

  wake() {
    this.isAwake = true;
    const mostHeight = Math.max(MOST_WINDOW_SHARE * window.innerHeight, LEAST_HEIGHT_LIMIT);
    const height = this.painter.resize(this.part(".width").clientWidth, mostHeight, window.devicePixelRatio);
    this.canvas.style.height = `${height}px`;
    this.paint();
  }

  /** Give back the canvas's memory, as a page may have hundreds. */
  sleep() {
    this.isAwake = false;
    this.canvas.width = 0;
  }

  paintForPrint(scale) {
    this.isAwake = false;
    this.painter.resize(PRINTED.width, PRINTED.height, scale);
    this.paint();
  }

  paint() {
    const { followed } = this;
    const highlight = HIGHLIGHTS[this.part("select").value] ?? null;
    this.painter.paint(followed === null ? highlight : ({ order }) => order === followed, followed);
    this.canvas.classList.toggle("has-hidden-rows", this.view.hiddenRows >= 0.5);
  }

  /** Many events may come within one frame, which is painted once. */
  viewChanged() {
    this.hideTip();
    if (this.isPaintDue) return;
    this.isPaintDue = true;
    requestAnimationFrame(() => {
      this.isPaintDue = false;
      this.paint();
    });
  }

  /** Return the description of what lies at a point, and its order if it has one. */
  thingAt({ x, y }) {
    const { painter, plan, view } = this;
    if (x < 0 || y < painter.axisHeight - painter.top || y >= view.height) return null;
    const position = view.positionAt(x);
    const reach = view.lengthOf(POINTER_REACH);
    if (y < 0) {
      const orders = this.followed === null ? [...painter.dueOrders].reverse() : [this.followed];
      const dates = orders
        .filter(({ due }) => due !== null)
        .map((order) => ({ order, start: order.due, end: order.due }));
      const order = stretchAt(dates, position, view.lengthOf(SIGN))?.order;
      return order ? { order, ...describeOrder(plan, order) } : null;
    }
    const row = plan.rows[Math.floor(view.rowAt(y))];
    const instants = row.operations.filter(({ duration }) => duration === 0);
    const operation =
      stretchAt(instants, position, reach) ??
      stretchAt(row.operations, position, 0) ??
      stretchAt(row.setups, position, 0)?.operation ??
      stretchAt(row.operations, position, reach);
    if (operation) return { order: operation.order, ...describeOperation(plan, operation) };
    const downtime = stretchAt(row.downtime, position, 0);
    if (downtime) return describeClosure(plan, "Downtime", downtime);
    const rest = stretchAt(row.breaks, position, 0);
    return rest && describeClosure(plan, "Break", rest);
  }

  pointAt(point) {
    const thing = this.thingAt(point);
    this.canvas.classList.toggle("is-on-order", Boolean(thing?.order));
    if (thing === null) {
      this.hideTip();
      return;
    }
    const tip = this.part(".tip");
    tip.replaceChildren(element("b", thing.title), factList(thing.facts));
    tip.hidden = false;
    const corner = this.canvas.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const beside = (pointer, size, room) =>
      pointer + TIP_OFFSET + size <= room ? pointer + TIP_OFFSET : Math.max(pointer - TIP_OFFSET - size, 0);
    const left = beside(corner.left + this.painter.left + point.x, tip.offsetWidth, clientWidth);
    const top = beside(corner.top + this.painter.top + point.y, tip.offsetHeight, clientHeight);
    tip.style.translate = `${left - corner.left}px ${top - corner.top}px`;
  }

  hideTip() {
    this.part(".tip").hidden = true;
  }

  chooseAt(point) {
    this.choose(this.thingAt(point)?.order ?? null);
    this.pointAt(point);
  }

  /** Follow an order, or none, and forget the search. */
  choose(order) {
    this.matches = [];
    this.part("input").value = "";
    this.part("output").textContent = "";
    this.follow(order);
  }

  showMatch(index) {
    const order = this.matches[index] ?? null;
    let words = "";
    if (this.matches.length > 1) words = `${index + 1} of ${NUMBERS.format(this.matches.length)}; Enter for the next`;
    if (order === null && this.part("input").value.trim() !== "") words = "No such order";
    this.part("output").textContent = words;
    if (order !== null) this.view.showOrder(order);
    this.follow(order);
  }

  follow(order) {
    this.followed = order;
    this.part(".followed").hidden = order === null;
    this.part(".stop").disabled = order === null;
    if (order !== null) this.listSteps(order);
    this.drawLegend();
    this.viewChanged();
  }

  listSteps(order) {
    const { title, facts } = describeOrder(this.plan, order);
    const shown = order.operations.slice(0, MOST_STEP_ROWS);
    const steps = shown.map((operation) => [["Step", String(operation.step)], ...stepFacts(this.plan, operation)]);
    const filled = [...steps[0].keys()].filter((column) => steps.some((step) => step[column][1]));
    const headings = filled.map((column) => steps[0][column][0]);
    const rows = steps.map((step) => filled.map((column) => step[column][1] || ""));
    const dates = facts.map(([heading, text]) => `${heading}: ${text}.`).join(" ");
    const rest = shown.length < order.stepCount ? ` These are the first ${shown.length} of its steps.` : "";
    this.part(".followed p").replaceChildren(element("b", `${title}. `), dates, rest);
    this.part(".followed div").replaceChildren(table(headings, rows));
  }

  listLateOrders() {
    const { plan } = this;
    const place = this.part(".late");
    const late = lateOrders(plan);
    if (late.length === 0) {
      if (this.painter.dueOrders.length > 0) this.part(".summary").append(" No order is late.");
      place.remove();
      return;
    }
    const rows = late.slice(0, MOST_LATE_ROWS).map((order) => {
      const button = element("button", order.name);
      button.addEventListener("click", () => {
        this.view.showOrder(order);
        this.choose(order);
      });
      return [button, dueText(plan, order.due), lengthText(plan, order.lateness)];
    });
    const rest = late.length > rows.length ? `; the worst ${rows.length}` : "";
    const title = `${counted(late.length, "late order")} of ${NUMBERS.format(plan.orders.length)}${rest}`;
    place.append(element("b", title), table(["Order", "Due", "Late by"], rows));
  }

  drawLegend() {
    const items = legendEntries(this.plan, this.followed).map(({ meaning, draw }) => {
      const swatch = element("canvas");
      const width = SWATCH.width + 2 * SWATCH.x;
      swatch.width = PRINT_SCALE * width;
      swatch.height = PRINT_SCALE * SWATCH.height;
      swatch.style.width = `${width}px`;
      const context = swatch.getContext("2d");
      context.scale(PRINT_SCALE, PRINT_SCALE);
      draw(new Marks(context), SWATCH);
      return element("li", swatch, meaning);
    });
    this.part(".legend").replaceChildren(...items);
  }
}
