// The element of parts/chart.html: its zoom, cursor and keys. It starts whenever it enters a page, also by htmx.

import { timesIn, UNITS } from "./formats.js";
import { draw } from "./plot.js";
import { markLink, readout, table } from "./values.js";

const MARK_WIDTH = 40;
const LEAST_SPANS = 3;

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
const everyChart = () => [...document.querySelectorAll("time-chart")].filter((chart) => chart.plot);

class TimeChart extends HTMLElement {
  connectedCallback() {
    if (!this.data) this.#prepare();
    this.plot = draw(this, {
      setSelect: [() => this.#zoomToSelection()],
      setCursor: [() => this.#showValues()],
      draw: [(plot) => this.#placeMarks(plot), (plot) => this.#markLinesAbove(plot)],
    });
    this.plot.over.append(...this.marks);
    this.view = [0, this.spans];
    this.resizing.observe(this.area);
  }

  disconnectedCallback() {
    this.resizing.disconnect();
    this.plot.destroy();
  }

  #prepare() {
    this.data = JSON.parse(this.querySelector("script").textContent);
    this.spans = this.data.edges.length - 1;
    this.unit = UNITS[this.data.unit];
    this.times = timesIn(this.data.zone);
    this.marks = this.matches(".minor") ? [] : this.data.marks.map(markLink);
    this.swatches = [...this.querySelectorAll("button > .swatch")];
    [this.area, this.hint, this.readout] = [".plot", ".hint", ".readout"].map((part) => this.querySelector(part));
    this.resizing = new ResizeObserver(() => this.plot.setSize({ width: this.area.clientWidth, height: this.area.clientHeight }));
    this.querySelector("details").addEventListener("toggle", () => this.querySelector(".scroll").append(table(this)), { once: true });
    this.querySelector("[data-reset]").addEventListener("click", () => {
      this.#zoom(0, this.spans);
      this.area.focus();
    });
    this.area.addEventListener("dblclick", () => this.#zoom(0, this.spans));
    this.area.addEventListener("keydown", (event) => this.#press(event));
    this.area.addEventListener("blur", () => this.plot.setCursor({ left: -1, top: -1 }));
    this.swatches.forEach(({ parentElement: button }, line) => button.addEventListener("click", () => {
      button.ariaPressed = button.ariaPressed !== "true";
      this.plot.setSeries(line + 1, { show: button.ariaPressed === "true" });
    }));
  }

  #spanAt(seconds) {
    return clamp(this.data.edges.findLastIndex((edge) => edge <= seconds), 0, this.spans - 1);
  }

  #showValues() {
    const { left } = this.plot.cursor;
    const index = left < 0 ? null : this.#spanAt(this.plot.posToVal(left, "x"));
    if (index !== this.index) this.readout.replaceChildren(...(index === null ? [] : readout(this, index)));
    this.index = index;
    if (index === null) return;
    const at = this.plot.over.offsetLeft + left, width = this.readout.offsetWidth;
    this.readout.style.left = `${Math.max(0, at + width + 14 > this.clientWidth ? at - width - 14 : at + 14)}px`;
  }

  // A name that would cover a later one appears after a zoom. Its line is always drawn, and the table has its link.
  #placeMarks(plot) {
    let free = plot.over.clientWidth;
    for (let index = this.marks.length - 1; index >= 0; index--) {
      const left = plot.valToPos(this.data.marks[index].at, "x");
      this.marks[index].hidden = left < 0 || left > free;
      this.marks[index].style.left = `${left}px`;
      if (!this.marks[index].hidden) free = left - MARK_WIDTH;
    }
  }

  #markLinesAbove({ series, scales }) {
    this.swatches.forEach(({ parentElement: button }, line) => {
      const { show, min } = series[line + 1];
      button.classList.toggle("above", show && Number.isFinite(min) && min > scales.y.max);
    });
  }

  #zoomToSelection() {
    const { left, width } = this.plot.select;
    if (!width) return;
    const [first, last] = [left, left + width].map((position) => this.#spanAt(this.plot.posToVal(position, "x")));
    this.plot.setSelect({ left: 0, width: 0 }, false);
    this.#zoom(first, last + 1);
  }

  #zoom(from, to) {
    const length = clamp(to - from, LEAST_SPANS, this.spans);
    const first = clamp(from, 0, this.spans - length);
    const { edges } = this.data;
    const alike = ({ data }) => data.edges[0] === edges[0] && data.edges.at(-1) === edges.at(-1);
    for (const chart of everyChart().filter(alike)) chart.show(edges[first], edges[first + length]);
  }

  show(min, max) {
    this.view = [this.#spanAt(min), this.#spanAt(max - 1) + 1];
    this.plot.batch(() => this.plot.setScale("x", { min, max }));
    const whole = this.view[1] - this.view[0] === this.spans;
    this.hint.hidden = !whole;
    for (const control of this.querySelectorAll("[data-reset], [data-period]")) control.hidden = whole;
    const link = this.querySelector("[data-period]");
    if (!link) return;
    const url = new URL(link.href);
    url.searchParams.set("from", this.times.iso(min));
    url.searchParams.set("to", this.times.iso(max - 1));
    link.href = url;
  }

  #press(event) {
    if (event.target !== this.area || event.ctrlKey || event.metaKey || event.altKey) return;
    const [from, to] = this.view, length = to - from, step = event.shiftKey ? Math.ceil(length / 10) : 1;
    const now = this.index ?? to - 1;
    const moves = { ArrowLeft: (this.index ?? to) - step, ArrowRight: (this.index ?? from - 1) + step, Home: 0, End: this.spans - 1 };
    const lengths = { "+": Math.ceil(length / 2), "=": Math.ceil(length / 2), "-": length * 2, Escape: this.spans };
    if (!(event.key in moves || event.key in lengths)) return;
    event.preventDefault();
    event.stopPropagation();
    const index = clamp(moves[event.key] ?? now, 0, this.spans - 1), shown = lengths[event.key] ?? length;
    if (shown !== length || index < from || index >= to) this.#zoom(index - (shown >> 1), index - (shown >> 1) + shown);
    this.plot.setCursor({ left: this.plot.valToPos((this.data.edges[index] + this.data.edges[index + 1]) / 2, "x"), top: 1 });
  }
}

customElements.define("time-chart", TimeChart);

const repaint = () => everyChart().forEach(({ plot }) => plot.redraw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
// After an htmx swap, the style sheet with the colours may arrive later than the chart.
document.addEventListener("load", ({ target }) => target.localName === "link" && repaint(), true);
