// Starts the page. What is folded is set up when it is first opened, and all is opened for printing.
const CHARTS = { threshold, curves }, charts = [...document.querySelectorAll("[data-chart]")];
const SET_UP = {
  "[data-chart]": (holder) => CHARTS[holder.dataset.chart](holder, chartData[charts.indexOf(holder)]),
  ".scroll": setUpTable,
  "main :is(p, li, th)": markTerms,
};
const ready = new WeakSet();

function start(part = document) {
  for (const [selector, setUp] of Object.entries(SET_UP)) {
    for (const element of part.querySelectorAll(selector)) {
      if (ready.has(element) || element.closest("details:not([open])")) continue;
      ready.add(element);
      setUp(element);
    }
  }
}

document.addEventListener("toggle", ({ target }) => start(target), true);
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
  if (target.matches(".exports button")) save(target.parentNode.dataset.table, target.dataset.ending);
});

async function save(name, ending) {
  const files = await unpacked("export");
  const href = URL.createObjectURL(new Blob([ending === "csv" ? "\ufeff" : "", files[name][ending]]));
  make("a", { href, download: `${name}.${ending}` }).click();
}
