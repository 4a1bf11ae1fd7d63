// Naming the map's dots: under the mouse, nearest to a finger, or one after another by the arrow keys.
const frame = document.querySelector(".map-frame");
const map = frame.querySelector(".map");
const dots = [...map.querySelectorAll("circle")];
const caption = document.querySelector("#chosen");
const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more });
const tip = document.body.appendChild(element("div", "", { className: "tip", hidden: true }));
let chosen;
let byTouch = false;

function lines(dot) {
  // The <title> goes, or the browser's own slow tooltip would follow ours.
  dot.dataset.tip ??= dot.removeChild(dot.firstChild).textContent;
  const [title, address] = dot.dataset.tip.split("\n");
  const href = dot.parentNode.getAttribute("href");
  return [
    element("strong", title, { dir: "auto" }),
    href ? element("a", address, { href, rel: "noreferrer", className: "url" }) : element("span", address),
    element("small", dot.closest("g").dataset.name),
  ];
}

function choose(dot) {
  chosen?.classList.remove("chosen");
  (chosen = dot).classList.add("chosen");
  caption.replaceChildren(...lines(dot));
}

map.addEventListener("pointerover", ({ target, clientX, clientY, pointerType }) => {
  tip.hidden = target.tagName !== "circle" || pointerType === "touch";
  if (tip.hidden) return;
  tip.replaceChildren(...lines(target));
  tip.style.left = `${Math.max(8, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${clientY + (clientY < innerHeight - 140 ? 16 : -16 - tip.offsetHeight)}px`;
});
map.addEventListener("pointerleave", () => (tip.hidden = true));
map.addEventListener("pointerdown", ({ pointerType }) => (byTouch = pointerType === "touch"));

// A finger covers many dots, so it names the nearest and follows no link.
map.addEventListener("click", (event) => {
  if (!byTouch) return;
  event.preventDefault();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  const away = dots.map((dot) => Math.hypot(dot.cx.baseVal.value - x, dot.cy.baseVal.value - y));
  choose(dots[away.indexOf(Math.min(...away))]);
});

frame.addEventListener("keydown", (event) => {
  const islands = [...map.querySelectorAll("g")];
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  const next = (all, one) => all.at((all.indexOf(one) + step) % all.length);
  if (event.key === "Enter") caption.querySelector("a")?.click();
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (!chosen) choose(dots[0]);
  else if (/Left|Right/.test(event.key)) choose(next(dots, chosen));
  else choose(next(islands, chosen.closest("g")).querySelector("circle"));
  chosen.scrollIntoView({ block: "nearest", inline: "nearest" });
});

document.querySelector("#enlarge").addEventListener("click", ({ target }) => {
  target.textContent = frame.classList.toggle("enlarged") ? "Show the whole map" : "Enlarge the map";
  (chosen ?? dots[0]).scrollIntoView({ block: "nearest", inline: "center" });
});
