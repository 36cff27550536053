"use strict";
const dialog = document.querySelector("dialog");
const details = document.getElementById("cell");
const packs = document.getElementById("packs");
const grid = document.getElementById("grid");
const packSize = Number(packs.dataset.size);
const others = document.getElementById("others");
// chosen is the link that was last followed, opener the one that gets the focus back, and shown the open address.
let chosen = null;
let opener = null;
let shown = "";

// A pack is markup that was escaped when the page was written, then gzipped.
async function unpack(pack) {
  const text = atob(pack.dataset.pack.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
  const cells = document.createElement("template");
  cells.innerHTML = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
  return cells.content.children;
}

/** @param {string} index */
const markAt = (index) => grid.querySelector(`a[href="#cell-${index}"]`);

/** @param {Element} mark */
const indexOf = (mark) => mark.hash.slice("#cell-".length);

/** @param {string} index */
async function cellAt(index) {
  return (await unpack(packs.children[Math.floor(index / packSize)]))[index % packSize];
}

/**
 * Links to the task's pairs: the control beside the open cell's arm, or beside the first candidate, in each repetition.
 * @param {Element} mark
 */
function pairLinks(mark) {
  const boxes = mark.closest("tr").querySelectorAll("td");
  const box = mark.parentElement === boxes[0] ? boxes[1] : mark.parentElement;
  return [...(box?.querySelectorAll("a") ?? [])].flatMap((candidate) => {
    const repetition = candidate.title.split(".")[0];
    const control = [...boxes[0].querySelectorAll("a")].find((other) => other.title.startsWith(`${repetition}.`));
    if (!control) return [];
    const link = Object.assign(document.createElement("a"), { textContent: repetition.toLowerCase() });
    link.href = `#pair-${indexOf(control)}-${indexOf(candidate)}`;
    return link.hash === location.hash ? [] : [link];
  });
}

// The address names the open cell or pair, so that it can be shared and the back button closes it.
async function followAddress() {
  const address = location.hash;
  const indexes = /^#(?:cell-(\d+)|pair-(\d+)-(\d+))$/.exec(address)?.slice(1).filter(Boolean) ?? [];
  const marks = indexes.map(markAt);
  if (marks.length === 0 || marks.includes(null)) {
    dialog.close();
    return;
  }
  const cells = await Promise.all(indexes.map(cellAt));
  if (location.hash !== address) return;
  const links = pairLinks(marks.at(-1));
  others.replaceChildren(...(links.length > 0 ? ["Side by side:", ...links] : []));
  details.replaceChildren(...cells);
  shown = address;
  if (!dialog.open) {
    opener = chosen?.hash === address ? chosen : marks.at(-1);
    dialog.showModal();
  }
  dialog.scrollTop = 0;
}

addEventListener("click", (event) => (chosen = event.target.closest("a")));
addEventListener("hashchange", followAddress);
dialog.querySelector("button").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  if (location.hash === shown) history.replaceState(null, "", `#${opener.closest("section").id}`);
  opener.focus();
});

grid.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 }[event.key];
  const row = event.target.closest("tr");
  if (!step || !row || event.altKey || event.metaKey) return;
  const column = [...row.querySelectorAll(".mark")].indexOf(event.target);
  const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
  const next = sideways ? row.querySelectorAll(".mark")[column + step] : grid.rows[row.rowIndex + step]?.querySelectorAll(".mark")[column];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

// A screen reader would otherwise read only the sign.
for (const mark of grid.querySelectorAll(".mark")) mark.ariaLabel = mark.title;
followAddress();
