// What uPlot draws for a chart. Colours are read from the page at each drawing, so they follow the theme.

import uPlot from "../../uplot/uPlot.esm.js";

const LOOKS = {
  area: { width: 1.5, opacity: 0.45 },
  pale: { width: 1, opacity: 0.14, faint: true },
  line: { width: 2 },
  dashed: { width: 1.5, dash: [6, 4] },
};
const FONT = "12px system-ui, sans-serif";
const HEADROOM = 1.08;
const FAR_ABOVE = 3;

const colour = (element, opacity = 1) => getComputedStyle(element).color.replace(/^rgb\((.*)\)$/, `rgba($1, ${opacity})`);

// Steps draw every value. A smoothed or thinned line could lose a short peak.
function series({ look }, swatch) {
  const { width, opacity, dash, faint } = LOOKS[look];
  const stroke = () => colour(swatch, faint ? 0.6 : 1);
  return { width, dash, stroke, fill: opacity && (() => colour(swatch, opacity)), paths: uPlot.paths.stepped({ align: 1, alignGaps: 0 }), points: { show: false } };
}

// A dashed limit far above all else would flatten the rest, so it may leave the picture.
function highest(plot, { lines }) {
  const most = (limits) => Math.max(0, ...lines.map(({ look }, line) => ((look === "dashed") === limits && plot.series[line + 1].show && plot.series[line + 1].max) || 0));
  const [values, limit] = [most(false), most(true)];
  return values && limit > FAR_ABOVE * values ? values : Math.max(values, limit);
}

function drawGapsAndMarks(plot, { data, hint }) {
  const { ctx, bbox: { left, top, width, height } } = plot;
  const [x, pixel] = [(seconds) => plot.valToPos(seconds, "x", true), devicePixelRatio];
  const clipped = (outline, draw) => {
    ctx.save();
    ctx.beginPath();
    outline();
    ctx.clip();
    ctx.beginPath();
    ctx.lineWidth = pixel;
    ctx.setLineDash([]);
    draw();
    ctx.stroke();
    ctx.restore();
  };
  const gap = ([start, end]) => {
    const [from, to] = [Math.max(left, x(start)), Math.min(left + width, x(end))];
    if (to > from) ctx.rect(from, top, Math.max(to - from, 2 * pixel), height);
  };
  clipped(() => data.gaps.forEach(gap), () => {
    ctx.strokeStyle = colour(hint, 0.4);
    for (let at = left - height; at < left + width; at += 7 * pixel) {
      ctx.moveTo(at, top + height);
      ctx.lineTo(at + height, top);
    }
  });
  clipped(() => ctx.rect(left, top, width, height), () => {
    ctx.strokeStyle = colour(hint);
    ctx.setLineDash([2 * pixel, 3 * pixel]);
    for (const { at } of data.marks) {
      ctx.moveTo(Math.round(x(at)) + 0.5, top);
      ctx.lineTo(Math.round(x(at)) + 0.5, top + height);
    }
  });
}

export function draw(chart, hooks) {
  const { data, unit, times, swatches, hint, area } = chart;
  const axis = { font: FONT, stroke: () => colour(hint), grid: { width: 1, stroke: () => colour(hint, 0.14) }, ticks: { show: false } };
  const whole = data.lines.every(({ values }) => values.every((value) => value % 1 === 0));
  const options = {
    width: area.clientWidth,
    height: area.clientHeight,
    padding: [chart.marks.length ? 24 : 10, 36, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 4 }, bind: { dblclick: () => null } },
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), data.zone),
    scales: { y: { range: (plot) => [0, HEADROOM * (highest(plot, data) || unit.least)] } },
    axes: [
      { ...axis, size: 28, space: 76, values: (_, ticks, _axis, _space, step) => ticks.map((tick) => times.tick(tick, step)) },
      { ...axis, size: 66, space: 30, incrs: unit.ticks.filter((tick) => tick >= 1 || !whole), values: (_, ticks) => ticks.map(unit.write) },
    ],
    series: [{}, ...data.lines.map((line, index) => series(line, swatches[index]))],
    hooks: { ...hooks, draw: [(plot) => drawGapsAndMarks(plot, chart), ...hooks.draw] },
  };
  return new uPlot(options, columns(data), area);
}

// Each span has a point at its start and one just before its end, so that it keeps its width beside a gap.
function columns({ edges, lines }) {
  const starts = edges.slice(0, -1);
  return [starts.flatMap((start, index) => [start, edges[index + 1] - 0.01]), ...lines.map(({ values }) => values.flatMap((value) => [value, value]))];
}
