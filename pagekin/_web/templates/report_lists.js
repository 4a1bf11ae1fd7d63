// The full lists. Their rows lie compressed in the file (see row_lists.py) until the first is opened.
const STEP = 200;
const MOST_PRINTED = 10000;
const [dialog, title, subject, filter, download, count, scroller, more, close] = ["", "-title", "-subject", "-filter", "-csv", "-count", "-rows", "-more", "-close"].map(
  (part) => document.getElementById(`list${part}`),
);
const [head, body] = scroller.querySelector("table").children;
const number = (value) => value.toLocaleString("en");
const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more });

let data; // the whole file's rows
let list; // the one that is open

function inflated(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

async function load() {
  const [tables, buffer] = await Promise.all([inflated("tables").json(), inflated("cells").arrayBuffer()]);
  const cells = new Int32Array(buffer);
  for (let at = 1; at < cells.length; at++) cells[at] += cells[at - 1];
  const size = cells.length / 3;
  const [url, target, detail] = [0, 1, 2].map((at) => cells.subarray(at * size, (at + 1) * size));
  const [cause, starts] = [new Int32Array(size), [0]];
  tables.causes.forEach(([, , rows], at) => cause.fill(at, starts[at], (starts[at + 1] = starts[at] + rows)));
  return { ...tables, url, target, detail, cause, starts, size };
}

const labelOf = (row) => data.causes[data.cause[row]][0];
const templateOf = (row) => data.templates[data.url[row]];
const cellsOf = (row) => ({
  label: data.labels[labelOf(row)],
  url: data.texts[data.url[row]],
  template: data.names[templateOf(row)],
  target: data.texts[data.target[row]],
  detail: data.texts[data.detail[row]],
});

function readable(url) {
  if (!url.includes("%")) return url;
  try {
    return decodeURI(url).replace(/[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, encodeURI);
  } catch {
    return url;
  }
}

function link(url) {
  const [, host, path] = url.match(/^https?:\/\/([^\s/\\?#]+)(\S*)$/) ?? [];
  const text = readable(!host ? url : host === dialog.dataset.host && path.length > 1 ? path : host + path);
  if (!host || host.endsWith(".invalid")) return element("span", text, { className: "url" });
  return element("a", text, { className: "url", href: url, rel: "noreferrer", target: "_blank" });
}

function tableRow(row) {
  const cells = cellsOf(row);
  const line = document.createElement("tr");
  for (const [name, heading] of list.columns) {
    const cell = line.appendChild(element("td", "", { className: name }));
    const value = name === "label" ? cells.label[1] : cells[name];
    cell.dataset.heading = heading;
    if (value) cell.append(name === "url" || name === "target" ? link(value) : element("bdi", value));
  }
  return line;
}

function showUpTo(end) {
  body.append(...list.matching.slice(body.children.length, end).map(tableRow));
  const [shown, found, all] = [body.children.length, list.matching.length, list.rows.length];
  more.hidden = shown === found;
  download.disabled = !found;
  count.textContent = [
    `${found < all ? `${number(found)} of ` : ""}${number(all)} row${all === 1 ? "" : "s"}`,
    shown < found ? `; the first ${number(shown)} are shown, and the CSV has all.` : ".",
    all < list.total ? ` This file holds only these of ${number(list.total)}: “pagekin ${list.command}” has them all.` : "",
  ].join("");
}

function applyFilter() {
  if (!list) return;
  list.matching = list.rows;
  for (const word of filter.value.toLowerCase().match(/\S+/g) ?? []) {
    data.lowered ??= data.texts.map((text) => (text.includes("%") ? `${text} ${readable(text)}` : text).toLowerCase());
    const inText = data.lowered.map((text) => text.includes(word));
    const [inName, inLabel] = [data.names, data.labels].map((all) => all.map((one) => `${one}`.toLowerCase().includes(word)));
    const hasLabels = list.columns[0][0] === "label";
    list.matching = list.matching.filter(
      (row) =>
        inText[data.url[row]] || inText[data.target[row]] || inText[data.detail[row]] ||
        inName[templateOf(row)] || (hasLabels && inLabel[labelOf(row)]),
    );
  }
  body.replaceChildren();
  scroller.scrollTop = 0;
  showUpTo(STEP);
}

async function open({ dataset: asked }) {
  list = null;
  [title.textContent, subject.textContent, filter.value] = [asked.title, asked.subject, ""];
  [count.textContent, more.hidden, download.disabled] = ["Reading the rows…", true, true];
  head.replaceChildren();
  body.replaceChildren();
  dialog.showModal();
  if (matchMedia("(pointer: fine)").matches) filter.focus(); // a phone's keyboard would cover the rows
  try {
    data ??= await load();
  } catch {
    count.textContent = "This browser cannot unpack the rows: use a later one, or “pagekin export findings”.";
    return;
  }
  const [start, end] = [asked.first, asked.end].map((cause) => data.starts[cause] ?? data.size);
  const rows = new Array(end - start).fill().map((_, at) => start + at);
  const areFindings = !rows.length || Boolean(data.labels[labelOf(start)][2]);
  const columns = [
    ["label", areFindings ? "Finding" : "Change", (row) => labelOf(row) !== labelOf(start)],
    ["url", "Page", () => true],
    ["target", "Target", (row) => data.target[row]],
    ["detail", "Detail", (row) => data.detail[row]],
    ["template", dialog.dataset.noun, (row) => data.names[templateOf(row)]],
  ].filter(([name, , isSaid]) => name === "url" || rows.some(isSaid));
  list = { rows, columns, areFindings, total: Number(asked.rows), command: areFindings ? "export findings" : "diff" };
  head.replaceChildren();
  head.insertRow().append(...columns.map(([, heading]) => element("th", heading, { scope: "col" })));
  applyFilter();
}

// As in pagekin's other CSV files, text that a spreadsheet would run as a formula gets a leading apostrophe.
function csvCell(value) {
  const text = /^\t|^\s*[=+\-@＝＋－＠]/.test(value) ? `'${value}` : `${value}`;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvLine(row) {
  const { label: [word, , severity], url, template, target, detail } = cellsOf(row);
  const cause = data.causes[data.cause[row]][1] ?? "";
  const cells = list.areFindings ? [word, severity, template, url, target, detail, cause] : [word, template, url];
  return `${cells.map(csvCell).join(",")}\r\n`;
}

download.addEventListener("click", () => {
  const header = list.areFindings ? "finding,severity,cluster_name,url,target,detail,cause" : "change,cluster_name,url";
  // Without the byte order mark, Excel does not read it as UTF-8.
  const href = URL.createObjectURL(new Blob([`\ufeff${header}\r\n`, list.matching.map(csvLine).join("")], { type: "text/csv" }));
  element("a", "", { href, download: `${title.textContent.toLowerCase().replace(/\W+/g, "-")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
});
more.addEventListener("click", () => {
  const shown = body.children.length;
  showUpTo(shown + 5 * STEP);
  Object.assign(body.children[shown], { tabIndex: -1 }).focus();
});
filter.addEventListener("input", applyFilter);
close.addEventListener("click", () => dialog.close());
dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
addEventListener("click", ({ target }) => target.closest(".opens") && open(target.closest(".opens")));

// Paper cannot be unfolded or scrolled.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
  if (dialog.open && list) showUpTo(MOST_PRINTED);
});
addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));
