// Starts the page: a set is drawn when it is first opened, and all is opened for printing.
function start(section) {
  if (!section.open || section.dataset.drawn) return;
  section.dataset.drawn = "yes";
  for (const panel of section.querySelectorAll("[data-panel]")) ({ groups, stance, threshold, curves })[panel.dataset.panel](panel, data.sets[section.dataset.set]);
}

const sections = document.querySelectorAll(".set");
for (const section of sections) {
  section.addEventListener("toggle", () => start(section));
  start(section);
}

const openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint.push(...document.querySelectorAll("details:not([open])"));
  for (const details of openedForPrint) details.open = true;
  sections.forEach(start);
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint.splice(0)) details.open = false;
});

if (data.attacks.length) {
  drawAll(document.getElementById("attack-charts"), unique(data.attacks.map((row) => row.moderator)).map((moderator) => {
    const values = data.attacks.filter((row) => row.moderator === moderator);
    return intervals(values, moderator, "Success rate", ["restricted", "unrestricted"]);
  }));
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".sample")) target.ariaPressed = String(target.ariaPressed !== "true");
  if (target.matches(".exports button")) {
    const name = target.parentNode.dataset.table, ending = target.dataset.ending;
    const href = URL.createObjectURL(new Blob([ending === "csv" ? "\ufeff" : "", data.exports[name][ending]]));
    make("a", { href, download: `${name}.${ending}` }).click();
  }
});

document.addEventListener("input", ({ target }) => {
  for (const item of target.closest(".errors")?.querySelectorAll("li") ?? []) {
    item.hidden = !item.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
