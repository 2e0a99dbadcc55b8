// Each term of the glossary explains itself on a click, a tap or a key: in every header, and once among sentences.
const meanings = new Map([...document.querySelectorAll("#terms dt")].map((term) => [term.textContent.toLowerCase(), term.nextSibling.textContent]));
const TERM = new RegExp(`(?<![\\w-])(${[...meanings.keys()].sort((a, b) => b.length - a.length).join("|") || "(?!)"})s?(?![\\w-])`, "gi");
const meaning = document.getElementById("meaning"), explained = new WeakMap();
let asking = null;

function markTerms(element) {
  const scope = element.matches("th") ? element : element.closest("article, section, details");
  const seen = explained.get(scope) ?? explained.set(scope, new Set()).get(scope);
  const texts = [element, ...element.querySelectorAll(".note, .likely, .claim")].flatMap((part) => [...part.childNodes]);
  for (const node of texts.filter((node) => node.nodeType === Node.TEXT_NODE)) {
    const first = [...node.data.matchAll(TERM)].filter(([, term]) => !seen.has(term.toLowerCase()) && seen.add(term.toLowerCase()));
    for (const { 0: words, 1: term, index } of first.reverse()) {
      node.splitText(index).deleteData(0, words.length);
      // Chromium leaves a real button out of the headers that it repeats on each sheet.
      node.after(make("span", { className: "term", role: "button", tabIndex: 0, title: meanings.get(term.toLowerCase()), ariaExpanded: "false" }, words));
    }
  }
}

function explain(term) {
  if (asking) asking.ariaExpanded = "false";
  asking = term === asking ? null : term;
  meaning.textContent = asking?.title ?? "";
  if (!asking) return;
  asking.ariaExpanded = "true";
  const { left, bottom } = asking.getBoundingClientRect();
  meaning.style.left = "0";
  meaning.style.left = `${scrollX + Math.max(8, Math.min(left, document.documentElement.clientWidth - meaning.offsetWidth - 8))}px`;
  meaning.style.top = `${scrollY + bottom + 6}px`;
}

document.addEventListener("click", ({ target }) => explain(target.closest(".term")));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" || event.key === "Tab") explain(null);
  if (!event.target.matches(".term") || !["Enter", " "].includes(event.key)) return;
  event.preventDefault();
  explain(event.target);
});
