// Requests: the CSRF token, saving while typing, and failures shown without losing what was typed.

const unsaved = new Map(); // Each element with input that the server lacks, and whether its last try failed.
const sent = new WeakMap();
let keystrokes = 0;
let activity = 0; // Grows whenever a request other than a poll starts or ends.
let running = 0;

const isPoll = (source) => source.matches("[data-poll]");

const waiting = () => [...unsaved.values()].some((state) => !state.failed);

// Act once what is being saved has arrived. If that fails, stay, so that the reason can be read.
function afterSaving(act, pending = [...unsaved.keys()].filter((source) => !unsaved.get(source).failed)) {
  if (waiting()) setTimeout(afterSaving, 30, act, pending);
  else if (!pending.some((source) => unsaved.has(source))) act();
}

function showState() {
  const label = document.getElementById("saved");
  if (!label) return;
  label.textContent = waiting() ? "Saving…" : unsaved.size ? "Not saved" : "Saved";
  if (label.matches("[data-first]")) document.getElementById("draft").hidden = !unsaved.size;
}

function problemSlot(source) {
  const table = source.closest("[data-problems], .source");
  if (table) return { near: table.parentElement, place: (problem) => table.after(problem) };
  const near = source.matches("form") ? source : document.getElementById("toast");
  return { near, place: (problem) => near.append(problem) };
}

function clearProblem(source) {
  problemSlot(source).near.querySelector(":scope > .problem")?.remove();
}

function showProblem(source, message, retry) {
  clearProblem(source);
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  problem.append(`${message} `);
  if (retry || !source.matches("form, [data-autosave]")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "small" });
    button.textContent = retry ? "Try again" : "Dismiss";
    button.onclick = () => (retry ? htmx.trigger(source, "retry") : problem.remove());
    problem.append(button);
  }
  problemSlot(source).place(problem);
  problem.scrollIntoView({ block: "nearest" });
}

function explain(xhr) {
  if (!xhr.status) return "The server did not answer. What you typed is still here.";
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  return `The server answered ${xhr.status}. What you typed is still here.`;
}

function showServerValues(source) {
  const values = JSON.parse(document.querySelector("#input-values script")?.textContent ?? "{}");
  for (const [id, value] of Object.entries(values)) {
    const input = document.getElementById(id);
    const owner = input?.closest("[data-autosave]");
    if (!input || input.value === value || (unsaved.has(owner) && !unsaved.get(owner).mistyped)) continue;
    const focused = input === document.activeElement;
    if (focused && owner === source) continue;
    const whollySelected = focused && input.selectionEnd - input.selectionStart === input.value.length;
    input.value = value;
    if (unsaved.delete(owner)) clearProblem(owner);
    if (whollySelected) input.select();
  }
}

const draft = () => document.querySelector("#draft-state [name=change]")?.value;

// An address that was written before the first edit opened a draft.
function inDraft(address) {
  const url = new URL(address, location);
  if (Number(draft()) && url.pathname.includes("/clusters/")) url.searchParams.set("change", draft());
  return url;
}

document.addEventListener("input", ({ target }) => {
  const source = target.closest("[data-autosave]");
  if (source) unsaved.set(source, { keystroke: ++keystrokes });
  showState();
});

// "2 TB" stays as typed while its input has the focus. After that it shows the share that it came to.
document.addEventListener("focusout", ({ target }) => {
  if (target.matches("[data-autosave]") && !unsaved.size) showServerValues();
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = document.cookie.match(/queueadmin_csrf=([^;]+)/)?.[1];
});

document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb, issueRequest } = event.detail;
  if (isPoll(elt)) {
    if (document.hidden || waiting() || !getSelection().isCollapsed) event.preventDefault();
  } else if (verb === "post" && !elt.matches("[data-autosave]")) {
    if (elt.matches(".htmx-request")) return event.preventDefault(); // A double click.
    if (unsaved.get(document.getElementById(elt.dataset.restsOn))?.failed) {
      event.preventDefault();
      return showProblem(elt, "Your last decision was not saved, so this is not the result that you chose. Mend that first.");
    }
    if (!waiting()) return;
    event.preventDefault();
    // The save may have replaced the button that was pressed.
    afterSaving(() => (elt.isConnected ? issueRequest() : document.getElementById(elt.id || elt.querySelector("button").id)?.click()));
  }
});

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  const counts = !isPoll(detail.requestConfig.elt);
  running += counts;
  activity += counts;
  sent.set(detail.xhr, { keystrokes, activity });
});

// A poll's answer is dropped if it may be older than the page, or would replace a button while it is pressed.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const overtaken = running || waiting() || sent.get(detail.xhr).activity !== activity;
  if (isPoll(detail.requestConfig.elt) && (overtaken || document.body.matches(":active"))) detail.shouldSwap = false;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const source = detail.requestConfig.elt;
  const autosave = source.matches("[data-autosave]");
  const latest = (unsaved.get(source)?.keystroke ?? 0) <= sent.get(detail.xhr).keystrokes;
  const { status } = detail.xhr;
  running -= !isPoll(source);
  activity += !isPoll(source);
  // htmx does not call an answer successful that sends the browser to another page.
  if (status >= 200 && status < 300) {
    clearProblem(source);
    if (autosave && latest) unsaved.delete(source);
    if (autosave) {
      showServerValues(source);
      history.replaceState(null, "", inDraft(location));
      htmx.trigger(document.body, "draft-saved");
    }
  } else {
    const mistyped = status === 422;
    if (autosave && latest) unsaved.set(source, { keystroke: 0, failed: true, mistyped });
    showProblem(source, explain(detail.xhr), autosave && !mistyped && status !== 412);
  }
  showState();
});

export function go(url) {
  const before = draft();
  afterSaving(() => location.assign(draft() === before ? url : inDraft(url)));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && waiting() && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    go(link.href);
  }
});

addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some((state) => !state.mistyped)) event.preventDefault();
});
