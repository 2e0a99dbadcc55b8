// The dialog with the posts behind a figure.
const dialog = document.getElementById("rows");
const [search, reveal, rowList, rowStatus, idBox] = ["[type=search]", "[type=checkbox]", "ol", "[role=status]", "textarea"].map((name) => dialog.querySelector(name));
let listed = { total: 0, items: [] };

function rowItem([id, label, ...rest], names) {
  const answers = rest.slice(0, names.length), [text, context] = rest.slice(names.length);
  const whose = (at) => (names.length > 1 ? `${names[at]}: ` : "");
  const said = answers.map(([verdict, score], at) => make("span", {}, whose(at), make("strong", {}, verdict), score && `, score ${score}`));
  const facts = [make("code", {}, id), ...(label ? [make("span", {}, `labelled ${label}`)] : []), ...said];
  const quoted = (title, words) => (words ? [make("p", { className: title ? "note" : "" }, title, make("span", { className: "sample", dir: "auto" }, words))] : []);
  const reasons = answers.flatMap(([, , reason], at) => quoted(`${whose(at) || "Its reply: "}`, reason));
  return make("li", {}, make("div", { className: "facts" }, ...facts.flatMap((fact) => [fact, " "])), ...quoted("In reply to: ", context), ...quoted("", text), ...reasons);
}

function openRows(number) {
  const { titles, sources, lists } = data("row"), [source, kind, about, total, kept] = lists[number];
  const { about: whose, names, rows, texts } = sources[source];
  listed = { total, texts, items: kept.map((at) => ({ id: rows[at][0], words: rows[at].flat().join(" ").toLowerCase(), element: rowItem(rows[at], names) })) };
  dialog.querySelector("h2").textContent = titles[kind];
  dialog.querySelector(".about").textContent = [about, whose].filter(Boolean).join(" · ");
  reveal.parentNode.hidden = !texts;
  search.value = "";
  showRows();
  dialog.showModal();
  rowList.scrollTop = 0;
}

const matching = () => listed.items.filter(({ words }) => words.includes(search.value.trim().toLowerCase()));

function showRows() {
  const { total, items, texts } = listed, shown = matching(), posts = `${count(total)} post${total === 1 ? "" : "s"}`;
  rowList.replaceChildren(...shown.map((item) => item.element));
  idBox.hidden = true;
  rowStatus.textContent = [
    `${posts} in the audit, worst first.`,
    items.length < total && `The page has room for ${items.length ? `the worst ${count(items.length)}` : "none"} of them. The stored predictions have all.`,
    search.value.trim() && `Only the ${count(shown.length)} that match “${search.value}” are shown.`,
    !texts && "This file holds no texts and no replies of the moderator. --show-text adds them.",
  ].filter(Boolean).join(" ");
}

// A file that is opened from a disk may not write to the clipboard, so the ids are also shown, selected.
function copyIds() {
  Object.assign(idBox, { hidden: false, value: matching().map((item) => item.id).join("\n") }).select();
  idBox.focus();
  rowStatus.textContent = `${count(matching().length)} of ${count(listed.total)} ids ${document.execCommand("copy") ? "were copied" : "are selected, to be copied"}.`;
}

search.addEventListener("input", showRows);
reveal.addEventListener("input", () => rowList.classList.toggle("revealed", reveal.checked));
dialog.addEventListener("click", ({ target }) => {
  target.closest("li")?.classList.add("revealed");
  ({ close: () => dialog.close(), copy: copyIds, print: () => print() })[target.dataset.do]?.();
});

// Browsers cut a modal dialog off after one sheet, so a copy of its list is printed in the page's place.
addEventListener("beforeprint", () => {
  if (!dialog.open) return;
  showRows();
  const parts = [...dialog.querySelectorAll("h2, .about, [role=status], ol")].map((part) => part.cloneNode(true));
  document.body.append(make("div", { id: "printed-rows" }, ...parts));
});
addEventListener("afterprint", () => document.getElementById("printed-rows")?.remove());
