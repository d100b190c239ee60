// Builds each chart of the page when it comes near the window, or is to be printed.

const MOST_FINE_PRINTS = 10; // more charts share the memory that this many take

const charts = new Map(); // by their elements
const nearby = new Set(); // the elements near the window
const roots = document.querySelectorAll(".gantt");

function chartIn(root) {
  if (!charts.has(root)) {
    const plan = readPlan(JSON.parse(root.querySelector("script").textContent));
    root.replaceChildren(document.getElementById("gantt").content.cloneNode(true));
    charts.set(root, new Chart(root, plan));
  }
  return charts.get(root);
}

function wakeOrSleep(root) {
  if (nearby.has(root)) chartIn(root).wake();
  else charts.get(root)?.sleep();
}

function paintAllForPrint() {
  const scale = clamp(PRINT_SCALE * Math.sqrt(MOST_FINE_PRINTS / roots.length), 1, PRINT_SCALE);
  for (const root of roots) chartIn(root).paintForPrint(scale);
}

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) nearby.add(target);
      else nearby.delete(target);
      wakeOrSleep(target);
    }
  },
  { rootMargin: "100% 0px" },
);
roots.forEach((root) => observer.observe(root));

window.addEventListener("scroll", ({ timeStamp }) => (Gestures.lastPageScroll = timeStamp));
window.addEventListener("beforeprint", paintAllForPrint);
window.addEventListener("afterprint", () => roots.forEach(wakeOrSleep));
