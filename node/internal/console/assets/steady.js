"use strict";

// A person cannot have aimed at a button that has only just come to its place. So it takes no click
// or tap for a moment: be that the second of a double click, or one that was meant for what has gone.

const settling = 500; // milliseconds
const arrivals = new WeakMap();

// steadily makes a change to the page, and notes the buttons that this brings or moves.
// biome-ignore lint/correctness/noUnusedVariables: the other scripts call it
function steadily(change) {
  const places = () => new Map([...document.querySelectorAll("button")].map((button) => [button, button.getBoundingClientRect()]));
  const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const before = places();
  change();
  for (const [button, now] of places()) {
    const was = before.get(button);
    if (was && Math.hypot(now.x - was.x, now.y - was.y) < 8) continue;
    arrivals.set(button, performance.now());
    if (!calm && !button.closest("#side")) button.animate({ opacity: [0.4, 1] }, settling);
  }
}

addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("form button, dialog button, #toast button, [data-answer]");
    const byPointer = event.detail > 0;
    if (button && byPointer && (event.detail > 1 || event.timeStamp < arrivals.get(button) + settling)) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

// A key that is held down presses one button, and not the next that gets the focus.
addEventListener("keydown", (event) => event.repeat && event.target.matches("button") && event.key === "Enter" && event.preventDefault());
