// Conveniences only: every page works without them.

// Picking from a list applies it at once. Keys only move through the choices, until Enter.
for (const select of document.querySelectorAll("form[data-live] select")) {
  let isByKey = false;
  select.addEventListener("keydown", (event) => {
    isByKey = true;
    if (event.key !== "Enter") return;
    event.preventDefault();
    select.form.requestSubmit();
  });
  for (const name of ["pointerdown", "blur"]) select.addEventListener(name, () => (isByKey = false));
  select.addEventListener("change", () => isByKey || select.form.requestSubmit());
}

// Filters must say what the page shows. After Back, a browser would put in what was chosen next.
for (const form of document.querySelectorAll("form.filters:not([method=post]), form[role=search]")) {
  form.setAttribute("autocomplete", "off");
  addEventListener("pageshow", (event) => event.persisted && form.reset());
}

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!confirm(form.dataset.confirm)) event.preventDefault();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  const isTyping = event.target.matches("input, textarea, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (target) {
    event.preventDefault();
    target.focus();
    if (target.matches("input[type=search]")) target.select();
    else target.click();
  }
});
