"use strict";
const dialog = document.querySelector("dialog");
const details = document.getElementById("cell");
const packs = document.getElementById("packs");
const grid = document.getElementById("grid");
const packSize = Number(packs.dataset.size);
let opener = null;

// A pack is markup that was escaped when the page was written, then gzipped.
async function unpack(pack) {
  const text = atob(pack.dataset.pack.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
  const cells = document.createElement("template");
  cells.innerHTML = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
  return cells.content.children;
}

// The address names the open cell, so that it can be shared and the back button closes it.
async function followAddress() {
  const address = location.hash;
  const index = /^#cell-(\d+)$/.exec(address)?.[1];
  const mark = index && grid.querySelector(`a[href="#cell-${index}"]`);
  if (!mark) {
    dialog.close();
    return;
  }
  const cells = await unpack(packs.children[Math.floor(index / packSize)]);
  if (location.hash !== address) return;
  opener = mark;
  details.replaceChildren(cells[index % packSize]);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

addEventListener("hashchange", followAddress);
dialog.querySelector("button").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  if (location.hash === opener.hash) history.replaceState(null, "", "#cells");
  opener.focus();
});

grid.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 }[event.key];
  const row = event.target.closest("tr");
  if (!step || !row || event.altKey || event.metaKey) return;
  const column = [...row.querySelectorAll("a")].indexOf(event.target);
  const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
  const next = sideways ? row.querySelectorAll("a")[column + step] : grid.rows[row.rowIndex + step]?.querySelectorAll("a")[column];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

// A screen reader would otherwise read only the sign.
for (const mark of grid.querySelectorAll("a")) mark.ariaLabel = mark.title;
followAddress();
