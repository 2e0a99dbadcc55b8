// What the page's other scripts share. Figures arrive as text or already rounded, so that they read as in the tables.
// Users' names and texts reach the page only as data or through textContent.
const parsed = {};
const data = (kind) => (parsed[kind] ??= JSON.parse(document.getElementById(`${kind}-data`).textContent));
const unpacked = (kind) => new Response(new Blob([Uint8Array.from(atob(data(kind)), (byte) => byte.charCodeAt(0))]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
document.body.ariaBusy = "true";
const chartData = await unpacked("chart");
document.body.ariaBusy = null;
const unique = (items) => [...new Set(items)];
const count = (rows) => rows.toLocaleString("en");
const groupColumn = (columns) => columns.find((name) => /^(target|group)/.test(name)) ?? columns[0];

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function control(holder, title, input, onChange) {
  holder.append(make("label", {}, title, input));
  input.addEventListener("input", onChange);
  return input;
}

function choice(holder, title, values, onChange, text = (value) => value) {
  return control(holder, title, make("select", {}, ...values.map((value) => new Option(text(value), value))), onChange);
}
