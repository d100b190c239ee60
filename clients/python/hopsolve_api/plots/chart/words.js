// What the chart says about the things in it. A fact is a heading and a text; one with no text is left out.

function counted(count, noun) {
  return `${NUMBERS.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function stated(facts) {
  return facts.filter(([, text]) => text);
}

function userFacts(plan, operation) {
  return plan.columns.map(({ heading, texts, cells }) => [heading, texts[cells[operation.index]]]);
}

function dateFacts(plan, order) {
  const date = (position) => position !== null && dueText(plan, position);
  const outcome = order.lateness > 0 ? `LATE by ${lengthText(plan, order.lateness)}` : "on time";
  const end = momentText(plan, order.operations.at(-1).end);
  return [
    ["Due", date(order.due)],
    ["Deadline", date(order.deadline)],
    ["Order ends", order.due === null ? end : `${end}, ${outcome}`],
  ];
}

function orderFacts(plan, order) {
  const release = order.release !== null && momentText(plan, order.release);
  return stated([["Released", release], ...dateFacts(plan, order)]);
}

/** With those that have no text, so that the operations of an order make a table. */
function stepFacts(plan, operation) {
  const { pieces, before } = operation;
  const pauses = pieces === null ? "" : `, with ${counted(pieces.length - 1, "pause")}`;
  const state = [operation.hasBegun && "begun", operation.isPinned && "pinned", before && "moved"];
  return [
    ...userFacts(plan, operation),
    ["Machine", plan.rows[operation.row].name],
    ["Start", momentText(plan, operation.start)],
    ["End", momentText(plan, operation.end)],
    ["Work", lengthText(plan, operation.duration) + pauses],
    ["Setup before", operation.setup > 0 && lengthText(plan, operation.setup)],
    ["State", state.filter(Boolean).join(", ")],
    ["Was", before && placeText(plan, before)],
  ];
}

function placeText(plan, { row, start }) {
  const machine = row === null ? "a machine that is gone" : plan.rows[row].name;
  return `${momentText(plan, start)} on ${machine}`;
}

function describeOperation(plan, operation) {
  return {
    title: `Order ${operation.order.name}, step ${operation.step}`,
    facts: stated([...stepFacts(plan, operation), ...dateFacts(plan, operation.order)]),
  };
}

function describeOrder(plan, order) {
  return { title: `Order ${order.name}`, facts: orderFacts(plan, order) };
}

/** Of a break or downtime, which is cut off where the chart ends. */
function describeClosure(plan, title, { owner, start, end }) {
  const facts = [
    ["Machine", plan.rows[owner].name],
    ["From", momentText(plan, start) + (start === plan.first ? " or earlier" : "")],
    ["To", momentText(plan, end) + (end === plan.last ? " or later" : "")],
  ];
  return { title, facts };
}

function planSummary(plan) {
  const moves = plan.operations.filter(({ before }) => before !== null).length;
  const size = `${counted(plan.orders.length, "order")}, ${counted(plan.operations.length, "operation")}`;
  const unit = plan.isDated || plan.unit === null ? "" : ` Times are in ${plan.unit.name}s.`;
  const moved = moves > 0 ? `, of which ${NUMBERS.format(moves)} moved` : "";
  return `${size}${moved}. The work ends at ${momentText(plan, plan.work.end)}.${unit}`;
}
