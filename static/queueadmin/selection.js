// Selecting several queues in the table. The selection lasts through searches and edits, while the browser tab is open.

const scope = document.querySelector("[data-selection]")?.dataset.selection;
const KEY = `selected ${document.body.dataset.user} ${scope}`;
const selected = new Set(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));
const rows = () => [...document.querySelectorAll(".tree tr[data-path]:not([hidden]):has(.pick)")];
// A search also shows the ancestors of what it finds. Those are selected only one by one.
const found = () => rows().filter((row) => !("ancestor" in row.dataset));
let lastPath = null;

function show() {
  const bar = document.getElementById("selection");
  if (!bar) return;
  for (const box of document.querySelectorAll(".tree tbody .pick")) box.checked = selected.has(box.closest("tr").dataset.path);
  const all = document.getElementById("pick-all");
  if (all) all.checked = selected.size > 0 && found().every((row) => selected.has(row.dataset.path));
  bar.querySelector("b").textContent = selected.size ? `${selected.size.toLocaleString("en")} selected` : "";
  for (const control of bar.querySelectorAll("[data-needs-selection]")) control.hidden = !selected.size;
}

function choose(chosen, on) {
  for (const row of chosen) selected[on ? "add" : "delete"](row.dataset.path);
  sessionStorage.setItem(KEY, JSON.stringify([...selected]));
  show();
}

function toggle(row, asRange) {
  const all = rows();
  const last = asRange ? all.findIndex((each) => each.dataset.path === lastPath) : -1;
  const ends = [all.indexOf(row), last < 0 ? all.indexOf(row) : last];
  const between = all.slice(Math.min(...ends), Math.max(...ends) + 1).filter((each) => !("ancestor" in each.dataset));
  choose([row, ...between], !selected.has(row.dataset.path));
  lastPath = row.dataset.path;
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (target.id === "pick-all") {
    choose(found(), target.checked);
    found()[0]?.querySelector("a.name").focus(); // The table is not refreshed while an input in it has the focus.
  } else if (target.matches(".tree .pick")) {
    toggle(target.closest("tr"), shiftKey);
    target.closest("tr").querySelector("a.name").focus();
    getSelection().removeAllRanges();
  } else if (target.id === "pick-none") {
    selected.clear();
    choose([], false);
  }
});

// This runs before the table's own keys move the focus.
document.addEventListener("keydown", (event) => {
  const { key, target, shiftKey } = event;
  const row = target.matches("a.name") && target.closest("tr:has(.pick)");
  if (!row || event.altKey) return;
  const all = rows();
  const next = all[all.indexOf(row) + { ArrowDown: 1, ArrowUp: -1 }[key]];
  if (event.ctrlKey || event.metaKey) {
    if (key !== "a") return;
    choose(found(), true);
  } else if (key === " ") toggle(row, shiftKey);
  else if (shiftKey && next) choose([row, next], true);
  else return;
  event.preventDefault();
});

const list = document.querySelector("textarea[data-selected]");
if (list) list.defaultValue = [...selected].join("\n");

document.addEventListener("htmx:oobAfterSwap", show);
show();
