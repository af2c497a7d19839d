import { submitByAddress } from "./requests.js";
import "./selection.js"; // It fills in a form, over which typed text is then restored.
import "./keeping.js";
import "./conflicts.js";
import "./balancing.js";
import "./tree.js";
import "./lists.js";
import "./source.js";

document.addEventListener("change", ({ target }) => target.form?.matches("[data-switch]") && submitByAddress(target.form));

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target) || target.closest("a")) menu.open = false;
  }
});
