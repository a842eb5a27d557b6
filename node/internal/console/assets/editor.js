"use strict";

// What is typed into a data-draft element is kept, by page, until it is saved or given up.

const draftPrefix = "thymus-draft:";

// biome-ignore lint/correctness/noUnusedVariables: console.js calls these
const editors = {
  // open numbers the lines of the editors in an element, and brings back the page's draft.
  open(within, page) {
    const area = within.querySelector("[data-draft]");
    const draft = area && JSON.parse(localStorage.getItem(draftPrefix + page));
    if (draft) {
      for (const field of area.querySelectorAll("[name]")) field.value = draft[field.name] ?? field.value;
      area.querySelector(".unsaved").hidden = false;
    }
    within.querySelectorAll(".numbered textarea").forEach(numberLines);
  },

  // changed takes away a backtest, which was of another text, and keeps the draft.
  changed(field, page) {
    if (!field.form?.querySelector("[data-backtest]")) return;
    document.getElementById(field.form.dataset.into).replaceChildren();
    if (field.matches("textarea")) numberLines(field);
    const area = field.closest("[data-draft]");
    if (!area) return;
    const fields = [...area.querySelectorAll("[name]")].map(({ name, value }) => [name, value]);
    localStorage.setItem(draftPrefix + page, JSON.stringify(Object.fromEntries(fields)));
    area.querySelector(".unsaved").hidden = false;
  },

  forget: (page) => localStorage.removeItem(draftPrefix + page),

  forgetAll() {
    for (const key of Object.keys(localStorage)) if (key.startsWith(draftPrefix)) localStorage.removeItem(key);
  },
};

// The numbers are on an unseen copy of the text, which wraps as the text does.
function numberLines(textarea) {
  const lines = textarea.value.split("\n").map((textContent) => Object.assign(document.createElement("div"), { textContent }));
  textarea.previousElementSibling.replaceChildren(...lines);
}
