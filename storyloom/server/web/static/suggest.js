// Completes names in the search box, which works without this too.
const PAUSE_MILLISECONDS = 150;
const box = document.querySelector(".finder input");
const list = document.getElementById("completions");
let timer;

async function names(prefix) {
  if (!prefix || prefix.length > 100) return [];
  const reply = await fetch(`${list.dataset.source}?q=${encodeURIComponent(prefix)}`);
  return reply.ok ? (await reply.json()).names.map((each) => each.name) : [];
}

// The whole text may be the start of a name; if not, its last word may.
async function completions(text) {
  const whole = await names(text.trim());
  const [, before, last] = text.match(/^(.*\s)(\S+)$/) ?? [];
  return whole.length || !last ? whole : (await names(last)).map((name) => before + name);
}

function choose(chosen) {
  for (const option of list.children) option.ariaSelected = option === chosen;
  if (chosen) box.setAttribute("aria-activedescendant", chosen.id);
  else box.removeAttribute("aria-activedescendant");
}

function show(texts) {
  const options = texts.map((text, n) =>
    Object.assign(document.createElement("li"), { id: `completion-${n}`, textContent: text }),
  );
  for (const option of options) option.setAttribute("role", "option");
  list.replaceChildren(...options);
  list.hidden = !texts.length;
  choose(null);
}

function close() {
  clearTimeout(timer);
  show([]);
}

function update(event) {
  clearTimeout(timer);
  if (event.isComposing) return; // pinyin that is not yet a word
  timer = setTimeout(async () => {
    const text = box.value;
    const found = await completions(text).catch(() => []);
    if (text === box.value && document.activeElement === box) show(found);
  }, PAUSE_MILLISECONDS);
}

Object.assign(box, { autocomplete: "off", ariaAutoComplete: "list" });
box.setAttribute("aria-controls", list.id);
box.addEventListener("input", update);
box.addEventListener("compositionend", update);
box.addEventListener("blur", close);
box.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  const chosen = list.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") choose(chosen ? chosen.nextSibling : list.firstChild);
  else if (event.key === "ArrowUp") choose(chosen ? chosen.previousSibling : list.lastChild);
  else if (event.key === "Escape") close();
  else {
    if (event.key === "Enter" && chosen) box.value = chosen.textContent;
    return;
  }
  event.preventDefault();
});
list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
list.addEventListener("click", (event) => {
  if (event.target === list) return;
  box.value = event.target.textContent;
  box.form.requestSubmit();
});
