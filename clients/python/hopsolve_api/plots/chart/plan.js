// The schedule as records, made from the lists that data.py writes, and the questions that the chart asks of it.

function readPlan(data) {
  const rows = data.machines.map((name) => ({ name, operations: [], setups: [], breaks: [], downtime: [] }));
  const orders = readOrders(data.orders);
  const operations = readOperations(data.operations, orders);
  for (const operation of operations) rows[operation.row].operations.push(operation);
  for (const piece of readStretches(data.pieces)) (operations[piece.owner].pieces ??= []).push(piece);
  for (const { owner, start, end } of readStretches(data.setups)) {
    const operation = operations[owner];
    rows[operation.row].setups.push({ start, end, operation });
  }
  for (const stretch of readStretches(data.breaks)) rows[stretch.owner].breaks.push(stretch);
  for (const stretch of readStretches(data.downtime)) rows[stretch.owner].downtime.push(stretch);
  data.moves.operations.forEach((operation, index) => {
    operations[operation].before = { row: data.moves.rows[index], start: data.moves.starts[index] };
  });
  const { isDated, unit, first, last, now, columns } = data;
  return { isDated, unit, first, last, now, columns, rows, orders, operations, work: extent(operations) };
}

function readOrders(lists) {
  const prefix = sharedPrefix(lists.names);
  return lists.names.map((name, index) => ({
    index,
    name,
    shortName: name.slice(prefix.length),
    stepCount: lists.stepCounts[index],
    release: lists.releases[index],
    due: lists.dueDates[index],
    deadline: lists.deadlines[index],
    lateness: lists.lateness[index],
    operations: [],
  }));
}

function readOperations(lists, orders) {
  const begun = new Set(lists.begun);
  const pinned = new Set(lists.pinned);
  const operations = [];
  for (const order of orders) {
    while (order.operations.length < order.stepCount) {
      const index = operations.length;
      const operation = {
        index,
        order,
        step: lists.steps[index],
        row: lists.rows[index],
        start: lists.starts[index],
        end: lists.ends[index],
        duration: lists.durations[index],
        setup: lists.setups[index],
        hasBegun: begun.has(index),
        isPinned: pinned.has(index),
        pieces: null, // of its work, if it pauses
        before: null, // its row and start in the previous plan, if it has moved
      };
      operations.push(operation);
      order.operations.push(operation);
    }
  }
  return operations;
}

function readStretches(lists) {
  return lists.owners.map((owner, index) => ({ owner, start: lists.starts[index], end: lists.ends[index] }));
}

/** What all names have before their number, such as "WO-". A narrow bar leaves it out. */
function sharedPrefix(names) {
  const prefix = names[0].match(/^\D*(?=\d)/)?.[0] ?? "";
  return names.every((name) => name.startsWith(prefix)) ? prefix : "";
}

function extent(stretches) {
  return {
    start: stretches.reduce((least, { start }) => Math.min(least, start), Infinity),
    end: stretches.reduce((most, { end }) => Math.max(most, end), -Infinity),
  };
}

/** The stretch at a position, or else the nearest within `reach`. Of several at it, the shortest. */
function stretchAt(stretches, position, reach) {
  let found = null;
  let least = reach;
  for (const stretch of stretches) {
    const distance = Math.max(stretch.start - position, position - stretch.end, 0);
    if (distance > least) continue;
    if (found === null || distance < least || stretch.end - stretch.start < found.end - found.start) {
      found = stretch;
      least = distance;
    }
  }
  return found;
}

/** The latest first. */
function lateOrders(plan) {
  return plan.orders.filter((order) => order.lateness > 0).sort((one, other) => other.lateness - one.lateness);
}

/** The orders of that name, then those with the text in their names, then those with it in the user's own columns. */
function findOrders(plan, query) {
  const sought = query.trim().toLowerCase();
  if (sought === "") return [];
  const holds = (text) => text.toLowerCase().includes(sought);
  const named = plan.orders.filter((order) => holds(order.name));
  const exact = named.filter((order) => [order.name, order.shortName].some((name) => name.toLowerCase() === sought));
  const described = plan.columns.flatMap(({ texts, cells }) => {
    const matches = texts.map(holds);
    return plan.operations.filter(({ index }) => matches[cells[index]]).map(({ order }) => order);
  });
  return [...new Set([...exact, ...named, ...described])];
}
