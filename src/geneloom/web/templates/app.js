{% include "table.js" %}

// A part of a page that is slow to work out comes from a page of its own, which is also the fallback link.
async function load(place) {
  const link = place.firstElementChild;
  place.replaceChildren(element("p", { className: "muted" }, "Tracing the paths…"));
  try {
    const page = new DOMParser().parseFromString(await (await fetch(place.dataset.load)).text(), "text/html");
    place.replaceChildren(page.querySelector("#part, [role=alert]") ?? link);
    enhance(place);
  } catch {
    place.replaceChildren(link);
  }
}

document.querySelectorAll("[data-load]").forEach(load);

// As on many sites, a slash goes to the search box.
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea")) return;
  event.preventDefault();
  byId("q").select();
});
