// How each mark looks, on the chart and in its legend. Each has a shape or a pattern of its own, for print in grey.
// A box is { x, y, width, height } in pixels, as high as its row.

const INK = "#1f2933";
const MUTED = "#5b6670";
const FAINT = "#e6e9ec";
const BREAK = "#d9dde2";
const ALARM = "#a3120a";
const NOW = "#005a8d";
// Light, so that names and marks show on them. The first seven are from Paul Tol's light scheme.
const ORDER_COLOURS = [
  "#77aadd", "#ee8866", "#eedd88", "#ffaabb", "#99ddff", "#44bb99",
  "#bbcc33", "#c9a0dc", "#f5b66b", "#a8e0b8", "#d4b59e", "#a9b4f5",
];
const BAR_INSET = 0.1; // of a row's height, above and below its bars
const SETUP_INSET = 0.3; // likewise
const PAUSE_INSET = 0.47; // likewise
const BAND = 0.11; // of a row's height: how thick the bands of late and begun work are
const SIGN = 5; // pixels from the middle of a small sign to its edge
const LEAST_OUTLINED_BAR = 4; // pixels. An outline or a sign would hide a smaller bar
const HATCH_TILE = 6; // pixels

function hatching(context, colour, isCrossed) {
  const tile = document.createElement("canvas");
  tile.width = HATCH_TILE;
  tile.height = HATCH_TILE;
  const pen = tile.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, HATCH_TILE, HATCH_TILE);
  pen.fillStyle = colour;
  for (let step = 0; step < HATCH_TILE; step++) {
    pen.fillRect(step, HATCH_TILE - 1 - step, 1, 1);
    if (isCrossed) pen.fillRect(step, step, 1, 1);
  }
  return context.createPattern(tile, "repeat");
}

class Marks {
  constructor(context) {
    this.context = context;
    this.downtimeFill = hatching(context, ALARM, true);
    this.setupFill = hatching(context, INK, false);
  }

  /** Fill a box between two shares of its height. */
  fill(box, style, top, bottom) {
    this.context.fillStyle = style;
    this.context.fillRect(box.x, box.y + top * box.height, box.width, (bottom - top) * box.height);
  }

  outline(box, top, bottom, colour = MUTED, dashes = []) {
    const { context } = this;
    context.strokeStyle = colour;
    context.lineWidth = 0.75;
    if (dashes.length > 0) context.setLineDash(dashes);
    context.strokeRect(box.x, box.y + top * box.height, box.width, (bottom - top) * box.height);
    if (dashes.length > 0) context.setLineDash([]);
  }

  /** `corners` are pairs of pixels from (x, y). */
  polygon(x, y, corners, fill, stroke = null) {
    const { context } = this;
    context.beginPath();
    for (const [right, down] of corners) context.lineTo(x + right, y + down);
    context.closePath();
    context.fillStyle = fill;
    context.fill();
    if (stroke === null) return;
    context.strokeStyle = stroke;
    context.lineWidth = 1;
    context.stroke();
  }

  line(fromX, fromY, toX, toY, colour, width, dashes = []) {
    const { context } = this;
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.setLineDash(dashes);
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(toX, toY);
    context.stroke();
    context.setLineDash([]);
  }

  hasRoom(box) {
    return Math.min(box.width, box.height / 2) >= LEAST_OUTLINED_BAR;
  }

  work(box, colour = ORDER_COLOURS[0]) {
    this.fill(box, colour, BAR_INSET, 1 - BAR_INSET);
    if (this.hasRoom(box)) this.outline(box, BAR_INSET, 1 - BAR_INSET);
  }

  instant(box, colour = ORDER_COLOURS[0]) {
    const size = Math.min(SIGN, box.height / 2);
    const corners = [[0, -size], [size, 0], [0, size], [-size, 0]];
    this.polygon(box.x + box.width / 2, box.y + box.height / 2, corners, colour, INK);
  }

  pause(box) {
    this.fill(box, MUTED, PAUSE_INSET, 1 - PAUSE_INSET);
  }

  setup(box) {
    this.fill(box, this.hasRoom(box) ? this.setupFill : MUTED, SETUP_INSET, 1 - SETUP_INSET);
    if (this.hasRoom(box)) this.outline(box, SETUP_INSET, 1 - SETUP_INSET, INK);
  }

  break(box) {
    this.fill(box, BREAK, 0, 1);
  }

  downtime(box) {
    this.fill(box, this.downtimeFill, 0, 1);
    this.outline(box, 0, 1, ALARM);
  }

  late(box) {
    this.fill(box, ALARM, 1 - BAR_INSET - BAND, 1 - BAR_INSET);
  }

  begun(box) {
    this.fill(box, INK, BAR_INSET, BAR_INSET + BAND);
  }

  pinned(box) {
    const { context } = this;
    context.beginPath();
    context.arc(box.x, box.y + box.height / 2, Math.min(0.7 * SIGN, box.height / 3), 0, 2 * Math.PI);
    context.fillStyle = INK;
    context.fill();
  }

  moved(box) {
    if (!this.hasRoom(box)) return;
    const size = Math.min(1.6 * SIGN, box.width, box.height / 3);
    const corners = [[0, 0], [size, 0], [0, size]];
    this.polygon(box.x, box.y + BAR_INSET * box.height, corners, INK);
  }

  followed(box) {
    this.outline(box, BAR_INSET, 1 - BAR_INSET, INK);
  }

  formerPlace(box) {
    this.outline(box, BAR_INSET, 1 - BAR_INSET, INK, [3, 2]);
  }

  due(x, y, isLate) {
    const corners = [[-SIGN, -SIGN], [SIGN, -SIGN], [0, SIGN]];
    this.polygon(x, y, corners, isLate ? ALARM : "white", isLate ? ALARM : INK);
  }

  link(fromX, fromY, toX, toY) {
    this.line(fromX, fromY, toX, toY, INK, 1.5);
  }

  nowLine(x, top, bottom) {
    this.line(x, top, x, bottom, NOW, 2);
  }

  dueLine(x, top, bottom) {
    this.line(x, top, x, bottom, INK, 1.5, [6, 3]);
  }

  deadlineLine(x, top, bottom) {
    this.line(x - 1.5, top, x - 1.5, bottom, ALARM, 1.5);
    this.line(x + 1.5, top, x + 1.5, bottom, ALARM, 1.5);
  }
}

/** The marks that a plan has, each with its meaning and a function that draws it into a box. */
function legendEntries(plan, followed) {
  const anyRow = (list) => plan.rows.some((row) => row[list].length > 0);
  const anyOperation = (test) => plan.operations.some(test);
  const anyOrder = (test) => plan.orders.some(test);
  const plain = (name) => (marks, box) => marks[name](box);
  const upright = (name) => (marks, box) => marks[name](box.x + box.width / 2, box.y, box.y + box.height);
  const due = (isLate) => (marks, box) => marks.due(box.x + box.width / 2, box.y + box.height / 2, isLate);
  const onBar = (name) => (marks, box) => {
    marks.work(box);
    marks[name](box);
  };
  const paused = (marks, box) => {
    const width = box.width / 4;
    marks.pause(box);
    marks.work({ ...box, width });
    marks.work({ ...box, width, x: box.x + box.width - width });
  };
  const link = (marks, box) => marks.link(box.x, box.y, box.x + box.width, box.y + box.height);
  const entries = [
    [true, "work, coloured by order", plain("work")],
    [anyOperation(({ duration }) => duration === 0), "takes no time", plain("instant")],
    [anyOperation(({ pieces }) => pieces), "pauses and resumes", paused],
    [anyRow("setups"), "setup", plain("setup")],
    [anyRow("breaks"), "night or other break", plain("break")],
    [anyRow("downtime"), "downtime", plain("downtime")],
    [anyOrder(({ lateness }) => lateness > 0), "of a late order", onBar("late")],
    [anyOperation(({ hasBegun }) => hasBegun), "begun", onBar("begun")],
    [anyOperation(({ isPinned }) => isPinned), "pinned", onBar("pinned")],
    [anyOperation(({ before }) => before), "moved", onBar("moved")],
    [anyOrder((order) => order.due !== null && order.lateness === 0), "due date met", due(false)],
    [anyOrder(({ lateness }) => lateness > 0), "due date missed", due(true)],
    [plan.now !== null, "now", upright("nowLine")],
    [followed?.stepCount > 1, "to the next step", link],
    [followed?.operations.some(({ before }) => before), "where it was", plain("formerPlace")],
    [followed && followed.due !== null, "its due date", upright("dueLine")],
    [followed && followed.deadline !== null, "its deadline", upright("deadlineLine")],
  ];
  return entries.filter(([isShown]) => isShown).map(([, meaning, draw]) => ({ meaning, draw }));
}
