// The admin pages work without this. It asks before large changes, and shows progress as it comes.
const BUSY_MILLISECONDS = 1000;
const IDLE_MILLISECONDS = 4000;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// In place, so that the focus stays where it is and open details stay open.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE || old.nodeName !== fresh.nodeName || old.id !== fresh.id) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [children, updates] = [[...old.childNodes], [...fresh.childNodes]];
  if (children.length !== updates.length) old.replaceChildren(...updates);
  else children.forEach((child, index) => update(child, updates[index]));
}

async function refresh() {
  if (document.hidden) return;
  const reply = await fetch(location.href);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) update(part, fresh);
  }
}

// The schedule starts and ends work by itself, so an idle page is watched too.
function watch() {
  const wait = document.querySelector("[data-busy]") ? BUSY_MILLISECONDS : IDLE_MILLISECONDS;
  setTimeout(() => refresh().then(watch, watch), wait);
}

if (document.querySelector("[data-live]")) watch();
