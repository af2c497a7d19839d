// Queues that are locked in the editor (see balancing.js) start as locked here, until the person chooses others.

const form = document.querySelector("[data-kept-locks]");
const asked = new URLSearchParams(location.search);

function isLockedInEditor(path) {
  const dot = path.lastIndexOf(".");
  const kept = JSON.parse(sessionStorage.getItem(`balancing ${form.dataset.keptLocks} ${path.slice(0, dot)}`));
  return kept?.locked.includes(path.slice(dot + 1));
}

const locked = [...form.querySelectorAll("[name=lock]")].filter((box) => isLockedInEditor(box.value));
if (locked.length && !asked.has("locks") && !asked.has("lock")) {
  for (const box of locked) box.checked = true;
  location.replace(`?${new URLSearchParams(new FormData(form))}`);
}
