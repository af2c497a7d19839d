import "./saving.js";
import "./balancing.js";
import "./tree.js";
import "./lists.js";
import "./source.js";

document.addEventListener("change", ({ target }) => target.closest("form[data-switch]")?.submit());

// Typing a result for a conflict is choosing that result.
document.addEventListener("input", ({ target }) => {
  const typed = target.type !== "radio" && target.closest("[data-conflict]")?.querySelector("[value=values][type=radio]");
  if (typed) typed.checked = true;
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target) || target.closest("a")) menu.open = false;
  }
});
