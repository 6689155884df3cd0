"use strict";
const all = [...document.querySelectorAll(".row, .line")];
const [search, since, until, outcome, toggle, shown] = ["search", "since", "until", "outcome", "toggle", "shown"].map((id) => document.getElementById(id));
const controls = [search, since, until, outcome];
const values = (text) => (text ?? "").toLowerCase().split("\n");
// Words match whole, so that usr_77 does not find usr_771.
const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}_@]+(?:[-.:/][\p{L}\p{N}_@]+)*/gu) ?? [];
const known = new Map();

function has(row, word) {
  if (!known.has(row)) {
    const parts = [...row.querySelectorAll("*")].filter((part) => !part.matches(".term, .own *"));
    const texts = parts.flatMap((part) => [...part.childNodes].map((node) => node.nodeValue ?? ""));
    known.set(row, new Set(words([row.dataset.about, ...texts].join(" "))));
  }
  return known.get(row).has(word);
}

function narrow() {
  const role = /\b(approved|rejected|requested) by (\S+)/g;
  const typed = search.value.toLowerCase();
  const roles = [...typed.matchAll(role)];
  const wanted = words(typed.replace(role, " "));
  const searching = controls.some((control) => control.value.trim() !== "");
  const matches = (row) => {
    const day = row.querySelector("time").textContent.slice(0, 10);
    return (!outcome.value || row.dataset.outcome === outcome.value) && day >= since.value && (!until.value || day <= until.value) &&
      roles.every(([, verb, who]) => values(row.dataset[verb]).includes(who)) && wanted.every((word) => has(row, word));
  };
  for (const row of all) row.hidden = searching ? !matches(row) : row.matches(".line:not(:target)");
  const count = all.filter((row) => !row.hidden).length;
  shown.textContent = searching ? `${count.toLocaleString("en")} of ${all.length.toLocaleString("en")} match. Ids and names must be typed in full.${shown.dataset.caveat ?? ""}` : "";
}

function reveal(id) {
  const row = all.find((row) => row.id === id);
  if (!row) return;
  if (row.hidden) for (const control of controls) control.value = "";
  narrow();
  row.open = true;
  row.scrollIntoView();
}

function printAlone(row) {
  document.body.classList.toggle("alone", Boolean(row));
  for (const other of all) other.classList.toggle("printed", other === row);
}

if (search) {
  for (const part of document.querySelectorAll(".tools, .print")) part.hidden = false;
  for (const control of controls) control.addEventListener("input", narrow);
  toggle.addEventListener("click", () => {
    const open = toggle.textContent === "Open all";
    for (const row of all) row.open = open && !row.hidden;
    toggle.textContent = open ? "Close all" : "Open all";
  });
  addEventListener("click", ({ target }) => {
    if (target.closest("a")) reveal(target.closest("a").hash.slice(1));
    if (target.matches(".print")) {
      printAlone(target.closest(".row"));
      print();
    }
  });
  addEventListener("afterprint", () => printAlone(null));
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  // After Back, a browser fills the controls in again, some only after this event.
  for (const event of ["pageshow", "popstate"]) addEventListener(event, () => setTimeout(narrow));
  reveal(location.hash.slice(1));
}

// Paper cannot be clicked, so it gets the verdict's grounds.
addEventListener("beforeprint", () => document.querySelector("#verdict details")?.setAttribute("open", ""));
