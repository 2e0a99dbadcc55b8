// What the page's other scripts share. Figures arrive as text or already rounded, so that they read as in the tables.
// Users' names reach the page only as data or through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const unique = (items) => [...new Set(items)];
const make = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);
const groupColumn = (columns) => columns.find((name) => /^(target|group)/.test(name)) ?? columns[0];

function control(holder, title, input, onChange) {
  const label = make("label");
  label.append(title, input);
  holder.append(label);
  input.addEventListener("input", onChange);
  return input;
}

function choice(holder, title, values, onChange, text = (value) => value) {
  const select = make("select");
  select.append(...values.map((value) => new Option(text(value), value)));
  return control(holder, title, select, onChange);
}
