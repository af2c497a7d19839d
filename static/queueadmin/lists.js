// An ordered list, such as placement rules, as rows that can be moved. The hidden textarea holds a line for each.

function button(text, label, act) {
  const made = Object.assign(document.createElement("button"), { type: "button", textContent: text, ariaLabel: label });
  made.onclick = act;
  return made;
}

function enhance(textarea) {
  const list = Object.assign(document.createElement("ol"), { className: "list" });

  function store() {
    const inputs = [...list.querySelectorAll("input")];
    inputs.forEach((input, at) => (input.ariaLabel = `${textarea.dataset.list}, item ${at + 1}`));
    textarea.value = inputs.map((input) => input.value).join("\n");
  }

  const saving = (change) => (event) => {
    change();
    store();
    (event.target.isConnected ? event.target : add).focus();
    textarea.dispatchEvent(new Event("input", { bubbles: true }));
  };

  function append(text) {
    const row = document.createElement("li");
    const input = Object.assign(document.createElement("input"), { value: text, spellcheck: false, oninput: store });
    row.append(
      input,
      button("↑", "Move up", saving(() => row.previousElementSibling?.before(row))),
      button("↓", "Move down", saving(() => row.nextElementSibling?.after(row))),
      button("×", "Remove", saving(() => row.remove())),
    );
    list.append(row);
    return input;
  }

  const add = button("Add", `Add to ${textarea.dataset.list}`, () => {
    append("").focus();
    store();
  });
  add.className = "small";
  textarea.value.split("\n").filter(Boolean).forEach(append);
  store();
  textarea.hidden = true;
  textarea.after(list, add);
}

document.querySelectorAll("textarea[data-list]").forEach(enhance);
