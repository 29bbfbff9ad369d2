// The admin pages work without this. It asks before large changes, and shows progress as it comes.
const POLL_MILLISECONDS = 1000;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

async function refresh() {
  const reply = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const update = fresh.getElementById(part.id);
    if (!update || part.contains(document.activeElement)) continue;
    part.toggleAttribute("data-busy", update.hasAttribute("data-busy"));
    if (part.innerHTML !== update.innerHTML) part.replaceChildren(...update.childNodes);
  }
}

function watch() {
  if (document.querySelector("[data-busy]")) {
    setTimeout(() => refresh().finally(watch), POLL_MILLISECONDS);
  }
}

watch();
