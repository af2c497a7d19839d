// How a chart writes its amounts and times, and where its axes have their ticks.

const MINUTE = 60, HOUR = 3600, DAY = 86400;
const SIZES = [[2 ** 40, "TB", 2], [2 ** 30, "GB", 1], [2 ** 20, "MB", 0], [2 ** 10, "KB", 0], [1, "bytes", 0]];
const DURATIONS = [[HOUR, "h", 1], [MINUTE, "min", 1], [0, "s", 1]];
const PLACES = [0, 1, 2].map((places) => new Intl.NumberFormat("en", { maximumFractionDigits: places }));

const inUnits = (units) => (amount) => {
  const [size, name, places] = units.find(([least]) => amount >= least) ?? units.at(-1);
  return amount ? `${PLACES[places].format(amount / (size || 1))} ${name}` : "0";
};
const powers = (base, count) => Array.from({ length: count }, (_, power) => base ** power);

export const UNITS = {
  bytes: { write: inUnits(SIZES), ticks: powers(2, 62), least: 2 ** 30 },
  seconds: { write: inUnits(DURATIONS), ticks: [1, 5, 15, 30, ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE), ...powers(2, 24).map((n) => n * HOUR)], least: MINUTE },
  number: { write: (amount) => PLACES[amount < 100 ? 2 : 0].format(amount), ticks: powers(10, 18).flatMap((n) => [n / 10, n / 5, n / 2]), least: 1 },
};

export function timesIn(timeZone) {
  const writer = (options, locale = "en-GB") => {
    const format = new Intl.DateTimeFormat(locale, { timeZone, hourCycle: "h23", ...options });
    return (seconds) => format.format(seconds * 1000);
  };
  const clock = writer({ hour: "2-digit", minute: "2-digit" });
  const date = writer({ weekday: "short", day: "numeric", month: "short", year: "numeric" });
  const [day, weekday] = [writer({ day: "numeric", month: "short" }), writer({ weekday: "short" })];
  const month = writer({ month: "short", year: "numeric" });
  const midnight = (seconds) => clock(seconds) === "00:00";
  return {
    iso: writer({ dateStyle: "short" }, "sv"),
    tick(seconds, step) {
      if (step >= 28 * DAY) return month(seconds);
      return step >= DAY || midnight(seconds) ? `${step <= DAY ? `${weekday(seconds)} ` : ""}${day(seconds)}` : clock(seconds);
    },
    span(start, end) {
      if (end - start < 23 * HOUR) return `${date(start)}, ${clock(start)} to ${clock(end)}`;
      if (!midnight(start) || !midnight(end)) return `${date(start)}, ${clock(start)} to ${day(end)}, ${clock(end)}`;
      return date(start) === date(end - 1) ? date(start) : `${day(start)} to ${date(end - 1)}`;
    },
  };
}
