"use strict";
for (const graph of document.querySelectorAll(".flame")) {
  const status = graph.nextElementSibling;
  /** @type {{frame: Element, from: number, size: number}[]} */
  const boxes = [...graph.children].map((frame) => ({
    frame,
    from: parseFloat(frame.getAttribute("x")),
    size: parseFloat(frame.getAttribute("width")),
  }));

  /** @param {{from: number, size: number}} chosen */
  const zoom = (chosen) => {
    for (const { frame, from, size } of boxes) {
      const left = Math.max(0, (from - chosen.from) / chosen.size);
      const right = Math.min(1, (from + size - chosen.from) / chosen.size);
      frame.classList.toggle("away", right - left < 0.0001);
      frame.setAttribute("x", `${100 * left}%`);
      frame.setAttribute("width", `${100 * Math.max(0, right - left)}%`);
    }
  };

  for (const box of boxes) {
    const describe = () => (status.textContent = box.frame.querySelector("title").textContent);
    box.frame.addEventListener("pointerenter", describe);
    box.frame.addEventListener("focusin", describe);
    box.frame.addEventListener("click", () => box.size > 0 && zoom(box));
    box.frame.addEventListener("keydown", (event) => event.key === "Enter" && zoom(box));
  }
}
