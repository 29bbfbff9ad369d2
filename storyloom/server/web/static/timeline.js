// A long search's timeline is fetched after its results are shown. On failure its link stays.
(async () => {
  const place = document.querySelector("[data-overview]");
  try {
    const reply = await fetch(place.querySelector(".pending a").href);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    place.replaceChildren(...page.querySelector("[data-overview]").children);
  } catch {
    place.querySelector(".pending").classList.remove("pending");
  }
})();
