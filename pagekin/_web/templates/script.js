// Comforts only: every page works without this.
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

// Back brings a page out of memory with its controls as they were left, which is as the next page has them.
addEventListener("pageshow", (event) => event.persisted && box?.form.reset());

const list = document.querySelector("#suggestions");
if (list) {
  let asked = 0;
  const choose = (item) => {
    for (const other of list.children) other.ariaSelected = other === item;
    box.setAttribute("aria-activedescendant", item?.id ?? "");
  };
  const show = (texts) => {
    asked += 1; // an answer that is still on its way comes too late
    const option = (textContent, at) =>
      Object.assign(document.createElement("li"), { textContent, id: `suggestion-${at}`, role: "option", dir: "auto" });
    list.replaceChildren(...texts.map(option));
    list.hidden = !texts.length;
    box.ariaExpanded = !list.hidden;
    choose(null);
  };
  Object.assign(box, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: false });
  box.setAttribute("aria-controls", list.id);
  box.addEventListener("input", async () => {
    const turn = (asked += 1);
    const answer = await fetch(`/api/suggest?${new URLSearchParams({ q: box.value })}`)
      .then((response) => response.json())
      .catch(() => ({}));
    if (turn === asked) show(answer.suggestions ?? []);
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (list.hidden || event.isComposing || !(step || event.key === "Escape")) return;
    event.preventDefault();
    if (!step) return show([]);
    const items = [...list.children];
    const at = items.findIndex((item) => item.ariaSelected === "true");
    const item = items.at(at < 0 && step < 0 ? -1 : (at + step) % items.length);
    choose(item);
    box.value = item.textContent;
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
  list.addEventListener("click", ({ target }) => {
    if (target === list) return;
    box.value = target.textContent;
    box.form.requestSubmit();
  });
  box.addEventListener("blur", () => show([]));
  box.form.addEventListener("submit", () => show([]));
}
