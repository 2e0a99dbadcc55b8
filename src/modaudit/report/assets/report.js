// Starts the page. What is folded is set up when it is first opened, and all is opened for printing.
const CHARTS = { threshold, curves }, charts = [...document.querySelectorAll("[data-chart]")];
const SET_UP = {
  "[data-chart]": (holder) => CHARTS[holder.dataset.chart](holder, data("chart")[charts.indexOf(holder)]),
  ".scroll": setUpTable,
  "main :is(p, li, th)": markTerms,
};
const ready = new WeakSet();

function start() {
  for (const [selector, setUp] of Object.entries(SET_UP)) {
    for (const element of document.querySelectorAll(selector)) {
      if (ready.has(element) || element.closest("details:not([open])")) continue;
      ready.add(element);
      setUp(element);
    }
  }
}

document.addEventListener("toggle", start, true);
start();

const openedForPrint = [];
addEventListener("beforeprint", () => {
  if (dialog.open) return;
  openedForPrint.push(...document.querySelectorAll("details:not([open])"));
  for (const details of openedForPrint) details.open = true;
  start();
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint.splice(0)) details.open = false;
});

document.addEventListener("click", (event) => {
  const { target } = event, link = target.closest("a");
  if (link?.dataset.rows) {
    event.preventDefault();
    return openRows(link.dataset.rows);
  }
  for (let part = link && document.getElementById(link.hash.slice(1)); (part = part?.closest("details:not([open])")); ) part.open = true;
  if (target.matches(".exports button")) {
    const name = target.parentNode.dataset.table, ending = target.dataset.ending;
    const href = URL.createObjectURL(new Blob([ending === "csv" ? "\ufeff" : "", data("export")[name][ending]]));
    make("a", { href, download: `${name}.${ending}` }).click();
  }
});
