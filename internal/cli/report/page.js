"use strict";
const rows = [...document.querySelectorAll(".row")];
const [search, outcome, toggle, shown] = ["search", "outcome", "toggle", "shown"].map((id) => document.getElementById(id));
const texts = rows.map((row) => row.textContent.toLowerCase());

function narrow() {
  const words = search.value.toLowerCase().split(/\s+/);
  rows.forEach((row, i) => {
    row.hidden = (outcome.value !== "" && row.dataset.outcome !== outcome.value) || !words.every((word) => texts[i].includes(word));
  });
  const count = rows.filter((row) => !row.hidden).length;
  shown.textContent = count < rows.length ? `${count} of the ${rows.length} listed match.` : "";
}

function reveal(id) {
  const row = rows.find((row) => row.id === id);
  if (!row) return;
  search.value = outcome.value = "";
  narrow();
  row.open = true;
  row.scrollIntoView();
}

if (search) {
  document.querySelector(".tools").hidden = false;
  search.addEventListener("input", narrow);
  outcome.addEventListener("change", narrow);
  toggle.addEventListener("click", () => {
    const open = toggle.textContent === "Open all";
    for (const row of rows) row.open = open && !row.hidden;
    toggle.textContent = open ? "Close all" : "Open all";
  });
  for (const link of document.querySelectorAll(".concern a, #verdict a")) link.addEventListener("click", () => reveal(link.hash.slice(1)));
  reveal(location.hash.slice(1));
}

// Paper cannot be clicked, so it gets the verdict's grounds.
addEventListener("beforeprint", () => document.querySelector("#verdict details")?.setAttribute("open", ""));
