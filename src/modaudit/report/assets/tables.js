// Menus that choose a table's rows, and a layout for tables that are too wide for a small screen.
const SMALL_SCREEN = matchMedia("(max-width: 50rem)");

function fit(holder) {
  const table = holder.firstElementChild;
  const overflows = () => holder.scrollWidth > holder.clientWidth;
  table.classList.remove("wrapped", "stacked");
  table.classList.toggle("wrapped", overflows());
  if (SMALL_SCREEN.matches && overflows()) {
    const headers = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    for (const cell of table.querySelectorAll("tbody td:not([data-header])")) cell.dataset.header = headers[cell.cellIndex];
    table.classList.add("stacked");
  }
  // The keyboard must reach what scrolls.
  if (overflows() || holder.scrollHeight > holder.clientHeight) Object.assign(holder, { tabIndex: 0, role: "group", ariaLabel: "Table" });
}

function addFilters(table) {
  const holder = make("div", { className: "controls filters" }), rows = [...table.tBodies[0].rows], told = make("span", { className: "note", role: "status" });
  table.parentNode.before(holder);
  const menus = [...table.tHead.rows[0].cells].slice(0, table.dataset.filters).map((header, at) => {
    const values = unique(rows.map((row) => row.cells[at].textContent));
    const menu = choice(holder, header.textContent, values, update);
    menu.value = header.textContent === "Slice" ? groupColumn(values) : values[0];
    if (values.length > 1) menu.append(new Option("(all)"));
    menu.parentNode.hidden = values.length === 1 && header.textContent === "Moderator";
    return () => values[menu.selectedIndex];
  });
  holder.append(told);
  function update() {
    const wanted = menus.map((chosen) => chosen());
    for (const row of rows) row.hidden = wanted.some((value, at) => value !== undefined && row.cells[at].textContent !== value);
    for (const row of table.rows) wanted.forEach((value, at) => row.cells[at].classList.toggle("chosen", value !== undefined));
    const shown = rows.filter((row) => !row.hidden).length;
    told.textContent = shown < rows.length ? `${count(shown)} of ${count(rows.length)} rows. Print and exports have all.` : "";
    fit(table.parentNode);
  }
  update();
}

// Fitting changes a holder's height, so only a change of width leads to it.
const fittedAt = new WeakMap();
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (fittedAt.get(target) !== target.offsetWidth) requestAnimationFrame(() => fit(target));
    fittedAt.set(target, target.offsetWidth);
  }
});

function setUpTable(holder) {
  if (holder.firstElementChild.dataset.filters) addFilters(holder.firstElementChild);
  resized.observe(holder);
}
