// Tests of the chart's scripts that need no page. test_gantt.py puts the scripts and the data of two shops before this.

const assert = require("node:assert/strict");
const { test } = require("node:test");

const week = readPlan(WEEK_DATA);
const wide = readPlan(WIDE_DATA);
const [gear, hub] = week.orders;

function viewOf(plan) {
  const view = new View(plan);
  view.resize(1000, 400);
  return view;
}

function assertClose(one, other) {
  assert.ok(Math.abs(one - other) < 1e-3, `${one} is not ${other}`);
}

test("an operation is described by the shop's clock", () => {
  assert.deepEqual(describeOperation(week, gear.operations[1]), {
    title: "Order WO-1, step 20",
    facts: [
      ["Description", "</script><img src=x>"],
      ["Machine", "Lathe"],
      ["Start", "Sat 2027-03-27 21:00"],
      ["End", "Sun 2027-03-28 07:00"],
      ["Work", "2 h, with 1 pause"],
      ["Setup before", "30 min"],
      ["State", "moved"],
      ["Was", "Sat 2027-03-27 20:00 on Lathe"],
      ["Due", "Sat 2027-03-27 22:00"],
      ["Order ends", "Sun 2027-03-28 07:00, LATE by 9 h"],
    ],
  });
});

test("a shop without a clock has plain numbers", () => {
  assert.equal(momentText(wide, 0.1 + 0.2), "0.3");
  assert.equal(lengthText(wide, 1234.5), "1,234.5");
  const texts = numberTicks(0.05, 0.65, 0.15).map(({ text }) => text);
  assert.deepEqual(texts, ["0.2", "0.4", "0.6"]);
});

test("ticks fall on round clock times, midnights and Mondays", () => {
  const texts = (ticks) => ticks.map(({ text }) => text);
  const { start, end } = week.work;
  assert.deepEqual(texts(clockTicks(start, end, 4 * HOUR)), ["18:00", "00:00", "06:00"]);
  assert.deepEqual(texts(dayTicks(start, end, HOUR)), ["Sat 2027-03-27", "Sun 2027-03-28"]);
  assert.deepEqual(texts(dayTicks(start, start + 2 * WEEK, 3 * DAY)), ["Mon 2027-03-29", "Mon 2027-04-05"]);
});

test("a search finds names and descriptions, an exact name first", () => {
  assert.deepEqual(findOrders(week, " wo-2 "), [hub]);
  assert.deepEqual(findOrders(week, "BORE"), [hub]);
  assert.deepEqual(findOrders(week, "("), []);
  assert.deepEqual(findOrders(week, ""), []);
  assert.equal(findOrders(wide, "5")[0].name, "5");
  assert.deepEqual(lateOrders(week), [gear]);
});

test("the pointer finds what is under it, or else what is near", () => {
  const stretches = [
    { start: 0, end: 10 },
    { start: 11, end: 12 },
  ];
  const found = [9.9, 10.8, 12.5, 14].map((position) => stretchAt(stretches, position, 1.5));
  assert.deepEqual(found, [stretches[0], stretches[1], stretches[1], null]);
});

test("zooming keeps what is under the pointer, and makes thin rows readable", () => {
  const view = viewOf(wide);
  const position = view.positionAt(300);
  const row = view.rowAt(250);
  view.zoom(8, 300, 250);
  assertClose(view.positionAt(300), position);
  assertClose(view.rowAt(250), row);
  assert.equal(view.rowHeight, READABLE_ROW);
});

test("the view cannot leave the plan", () => {
  const view = viewOf(wide);
  view.zoom(1e30);
  assert.equal(view.length, view.shortest);
  view.pan(-1e30, -1e30);
  assertClose(view.end, view.limits.start + view.limits.length);
  assertClose(view.rowAt(view.height), wide.rows.length);
  view.zoom(1e-30);
  assertClose(view.start, view.limits.start);
  assertClose(view.topRow, 0);
});

test("an order that is shown has all its operations in view", () => {
  const view = viewOf(wide);
  for (const order of wide.orders) {
    view.showOrder(order);
    for (const { start, end, row } of order.operations) {
      assert.ok(view.x(start) >= 0 && view.x(end) <= view.width);
      assert.ok(view.y(row + 0.5) > 0 && view.y(row + 0.5) < view.height);
    }
  }
});

test("the legend explains only the marks that a plan has", () => {
  const meanings = (plan, followed) => legendEntries(plan, followed).map(({ meaning }) => meaning);
  assert.deepEqual(meanings(wide, null), ["work, coloured by order"]);
  for (const meaning of ["setup", "downtime", "begun", "pinned", "moved", "now", "its due date"]) {
    assert.ok(meanings(week, gear).includes(meaning), meaning);
  }
});

test("what is due at midnight is due on the day before", () => {
  assert.equal(dueText(week, Date.UTC(2027, 2, 5) / 1000), "end of Thu 2027-03-04");
});
