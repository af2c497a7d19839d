// Text that was typed into a form but not sent is restored with its page, while the browser tab is open.
// That is for a title, a reason or a comment with the rest of their form, and for the forms of the queue's panel.

const FORMS = "form[hx-post]:has([name=title], [name=reason], [name=comment], [name=text]), #panel form[hx-post]:not([data-autosave])";
// A confirmation is never restored: it must be typed each time.
const CONTROLS = ":is(input, textarea, select)[name]:not([name=confirm], [type=hidden], [type=password], [type=file], [type=radio])";

const isTick = (control) => control.type === "checkbox";
const read = (control) => (isTick(control) ? control.checked : control.value);

function keyOf(control) {
  const { form, name } = control;
  const subject = ["op", "queue", "fingerprint"].map((each) => form.querySelector(`[type=hidden][name=${each}]`)?.value);
  if (form.dataset.subject) subject.push(form.dataset.subject);
  const action = form.getAttribute("hx-post").split("?")[0];
  return `typed ${JSON.stringify([document.body.dataset.user, action, ...subject, name, isTick(control) && control.value])}`;
}

const controls = () => [...document.querySelectorAll(FORMS)].flatMap((form) => [...form.querySelectorAll(CONTROLS)]);

function restore(control) {
  const kept = JSON.parse(sessionStorage.getItem(keyOf(control)));
  // If the server's value has changed in the meantime, it is the newer one.
  if (!kept || kept.over !== control.defaultValue) return;
  if (control.options && ![...control.options].some((option) => option.value === kept.value)) return;
  if (read(control) === kept.value) return;
  control[isTick(control) ? "checked" : "value"] = kept.value;
  control.closest("details")?.setAttribute("open", "");
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(CONTROLS) || !target.form?.matches(FORMS)) return;
  sessionStorage.setItem(keyOf(target), JSON.stringify({ value: read(target), over: target.defaultValue }));
});

// Before the answer is acted on, since it may leave the page.
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.verb !== "post" || xhr.status >= 300) return;
  const { elt } = requestConfig;
  const included = elt.getAttribute("hx-include");
  for (const control of controls()) {
    if (control.form === elt || (included && control.matches(included))) sessionStorage.removeItem(keyOf(control));
  }
});

controls().forEach(restore);
