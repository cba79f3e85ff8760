// Replace each explorable's still picture with the live chart. The picture stays if that fails.
for (const holder of document.querySelectorAll(".explorable")) {
  const figure = holder.closest("figure");
  const still = figure.querySelector("img");
  figure.prepend(holder);
  holder.setAttribute("role", "group");
  holder.setAttribute("aria-label", still.alt);
  const options = { renderer: "svg", actions: false };
  window.vegaEmbed(holder, JSON.parse(holder.dataset.spec), options).then(() => {
    still.remove();
    // Vega refits only when the window changes, but the column also changes with the sidebars.
    new ResizeObserver(() => window.dispatchEvent(new Event("resize"))).observe(holder);
  });
}
