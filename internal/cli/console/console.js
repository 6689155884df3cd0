"use strict";
// Every page works without this script.
const [shown, lost, printer] = ["status", "lost", "print"].map((id) => document.getElementById(id));

async function refresh() {
  const answer = await fetch(shown.dataset.from).catch(() => null);
  lost.hidden = Boolean(answer?.ok);
  if (answer?.ok) {
    const fresh = document.createElement("template");
    fresh.innerHTML = await answer.text();
    // What has not changed stays, so that it keeps the focus and stays open.
    const kept = [...shown.children];
    const parts = [...fresh.content.children].map((part) => kept.find((old) => old.textContent === part.textContent) ?? part);
    for (const old of kept) if (!parts.includes(old)) old.remove();
    parts.forEach((part, i) => shown.children[i] === part || shown.insertBefore(part, shown.children[i] ?? null));
  }
  setTimeout(refresh, 3000);
}

if (shown) setTimeout(refresh, 1000);
if (printer) {
  printer.hidden = false;
  printer.addEventListener("click", () => print());
}
// After Back, the form must say what the page shows, not what was typed to leave it.
addEventListener("pageshow", () => document.querySelector("form.search")?.reset());
// Paper cannot be clicked, so it gets the verdict's grounds.
addEventListener("beforeprint", () => document.querySelector("#verdict details")?.setAttribute("open", ""));
