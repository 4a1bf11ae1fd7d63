// Comforts only: every page works without this.
const map = document.querySelector(".map");
if (map) {
  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  const lines = ["strong", "span", "small"].map((tag) => tip.appendChild(document.createElement(tag)));
  document.body.append(tip);
  map.addEventListener("pointerover", ({ target, clientX, clientY }) => {
    tip.hidden = target.tagName !== "circle";
    if (tip.hidden) return;
    // The <title> goes, or the browser's own slow tooltip would follow ours.
    target.dataset.tip ??= target.removeChild(target.firstChild).textContent;
    const [title, address] = target.dataset.tip.split("\n");
    [title, address, target.closest("g").dataset.name].forEach((text, at) => (lines[at].textContent = text));
    tip.style.left = `${Math.max(8, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${clientY + (clientY < innerHeight - 140 ? 16 : -16 - tip.offsetHeight)}px`;
  });
  map.addEventListener("pointerleave", () => (tip.hidden = true));
}

const box = document.querySelector("input[name=q]");
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true));
// Arrow keys change a choice at every step, so only a choice made by pointer searches at once.
document.querySelector(".choices")?.addEventListener("change", () => byPointer && box.value && box.form.submit());
addEventListener("keydown", (event) => {
  byPointer = false;
  if (!box || event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  box.focus();
  box.select();
});
