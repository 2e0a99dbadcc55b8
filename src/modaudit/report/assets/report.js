// Starts the page: a chart is drawn when its section is first opened, and all is opened for printing.
const CHARTS = { groups, stance, threshold, curves, attacks };

function start() {
  document.querySelectorAll("[data-chart]").forEach((holder, at) => {
    if (holder.dataset.drawn || holder.closest("details:not([open])")) return;
    holder.dataset.drawn = "yes";
    CHARTS[holder.dataset.chart](holder, data.charts[at]);
  });
}

document.addEventListener("toggle", start, true);
start();

const openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint.push(...document.querySelectorAll("details:not([open])"));
  for (const details of openedForPrint) details.open = true;
  start();
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint.splice(0)) details.open = false;
});

document.addEventListener("click", ({ target }) => {
  if (target.matches(".sample")) target.ariaPressed = String(target.ariaPressed !== "true");
  if (target.matches(".exports button")) {
    const name = target.parentNode.dataset.table, ending = target.dataset.ending;
    const href = URL.createObjectURL(new Blob([ending === "csv" ? "\ufeff" : "", data.exports[name][ending]]));
    make("a", { href, download: `${name}.${ending}` }).click();
  }
});

document.addEventListener("input", ({ target }) => {
  for (const item of target.closest("[data-panel=texts]")?.querySelectorAll("li") ?? []) {
    item.hidden = !item.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
