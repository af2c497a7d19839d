// "Take from" and the locks outlive a switch of resource, an undo and a reload, for as long as the tab is open.

function controls() {
  const options = document.querySelector("[data-balancing]");
  if (!options) return {};
  const locks = [...document.querySelectorAll(".lock")];
  return { key: `balancing ${options.dataset.balancing}`, select: options.querySelector("select"), locks };
}

function restore() {
  const { key, select, locks } = controls();
  const kept = key && JSON.parse(sessionStorage.getItem(key));
  if (!kept) return;
  if ([...select.options].some((option) => option.value === kept.balance)) select.value = kept.balance;
  for (const lock of locks) lock.checked = kept.locked.includes(lock.value);
}

document.addEventListener("input", ({ target }) => {
  const { key, select, locks } = controls();
  if (!key || (target !== select && !locks.includes(target))) return;
  const locked = locks.filter((lock) => lock.checked).map((lock) => lock.value);
  sessionStorage.setItem(key, JSON.stringify({ balance: select.value, locked }));
});

document.addEventListener("htmx:afterSwap", restore);
restore();
