// A chart's values in words: for the span under the cursor, and as a table.

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export const markLink = ({ name, description, link }) => element("a", { href: link, title: description }, name);

function spanOf({ data: { edges, lines, marks, gaps }, times, unit }, index) {
  const [start, end] = [edges[index], edges[index + 1]];
  const missed = gaps.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(end, to) - Math.max(start, from)), 0);
  return {
    when: times.span(start, end),
    values: lines.map(({ values }) => (values[index] === null ? "–" : unit.write(values[index]))),
    marks: marks.filter(({ at }) => start <= at && at < end),
    gap: missed >= end - start ? "Not recorded" : missed ? "Partly recorded" : "",
  };
}

export function readout(chart, index) {
  const { when, values, marks, gap } = spanOf(chart, index);
  const rows = chart.data.lines.map(({ name }, line) => element("div", {}, chart.swatches[line].cloneNode(), `${name} `, element("b", {}, values[line])));
  const notes = [gap, ...marks.slice(0, 3).map(({ name, description }) => `${name}: ${description}`)].filter(Boolean);
  return [element("b", {}, when), ...rows.filter((_, line) => values[line] !== "–"), ...notes.map((note) => element("p", { className: "soft" }, note))];
}

export function table(chart) {
  const { edges, lines, zone } = chart.data;
  const headings = [`Time (${zone})`, ...lines.map(({ name }) => name), "Notes"];
  const rows = edges.slice(1).map((_, index) => {
    const { when, values, marks, gap } = spanOf(chart, index);
    const notes = element("td", {}, gap, ...marks.flatMap((mark) => [" ", markLink(mark)]));
    return element("tr", {}, element("th", { scope: "row" }, when), ...values.map((value) => element("td", {}, value)), notes);
  });
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  return element("table", {}, element("caption", { className: "hidden" }, chart.ariaLabel), element("thead", {}, head), element("tbody", {}, ...rows));
}
