// Positions and lengths of time in words, and the ticks of the time axis.
// A dated position is what the shop's clock reads, in seconds from 1970. It is taken for UTC in every browser.

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;
const FIRST_MONDAY = 4 * DAY; // of 1970
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
// Each divides a day.
const ROUND_STEPS = [1, 5, 15, 30, 60, 120, 180, 360, 720, 1440].map((minutes) => minutes * MINUTE);
const NUMBERS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 13 }); // further digits are rounding

function dayText(position) {
  const date = new Date(1000 * position);
  return `${WEEKDAYS[date.getUTCDay()]} ${date.toISOString().slice(0, "2027-01-04".length)}`;
}

function clockText(position) {
  const time = new Date(1000 * position).toISOString().split("T")[1];
  return time.slice(0, position % MINUTE === 0 ? "06:00".length : "06:00:30".length);
}

function momentText(plan, position) {
  return plan.isDated ? `${dayText(position)} ${clockText(position)}` : NUMBERS.format(position);
}

/** Of a due date or a deadline. What is due at midnight is due on the day before. */
function dueText(plan, position) {
  const endsDay = plan.isDated && position % DAY === 0;
  return endsDay ? `end of ${dayText(position - DAY)}` : momentText(plan, position);
}

/** `length` is in the shop's own unit of time. */
function lengthText(plan, length) {
  if (plan.unit === null) return NUMBERS.format(length);
  const exactSeconds = length * plan.unit.seconds;
  if (exactSeconds < 1) return `${NUMBERS.format(exactSeconds)} s`;
  const seconds = Math.round(exactSeconds);
  const parts = [
    [Math.floor(seconds / DAY), "d"],
    [Math.floor((seconds % DAY) / HOUR), "h"],
    [Math.floor((seconds % HOUR) / MINUTE), "min"],
    [seconds % MINUTE, "s"],
  ];
  return parts
    .filter(([count]) => count > 0)
    .map(([count, unit]) => `${count} ${unit}`)
    .join(" ");
}

/** The positions from `first` to `last` that lie a whole number of steps from `origin`. */
function multiples(first, last, step, origin = 0) {
  const firstCount = Math.ceil((first - origin) / step);
  const length = Math.floor((last - origin) / step) - firstCount + 1;
  return Array.from({ length }, (_, index) => origin + (firstCount + index) * step);
}

/** The least of 1, 2, 5, 10, 20… or their tenths that is at least `least`. */
function roundNumber(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

function numberTicks(first, last, leastStep) {
  const positions = multiples(first, last, roundNumber(leastStep));
  return positions.map((position) => ({ position, text: NUMBERS.format(position) }));
}

/** None if only the days have room. */
function clockTicks(first, last, leastStep) {
  const step = ROUND_STEPS.find((round) => round >= leastStep) ?? DAY;
  if (step === DAY) return [];
  return multiples(first, last, step).map((position) => ({ position, text: clockText(position) }));
}

/** Midnights: each one, every second one, or Mondays'. The first may lie before `first`, to name the day in view. */
function dayTicks(first, last, leastStep) {
  const step = [DAY, 2 * DAY].find((round) => round >= leastStep) ?? WEEK * Math.ceil(leastStep / WEEK);
  const from = step === DAY ? DAY * Math.floor(first / DAY) : first;
  return multiples(from, last, step, FIRST_MONDAY).map((position) => ({ position, text: dayText(position) }));
}
