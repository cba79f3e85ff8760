window.MathJax = { options: { processHtmlClass: "math", enableMenu: false } };

// Make the page ready to print, and list whatever could not be drawn.
async function prepare() {
  await window.MathJax.startup?.promise;
  document.body.getBoundingClientRect(); // fonts start to load only when layout needs them
  await document.fonts.ready;
  // Paper cannot scroll, so shrink what is too wide.
  const sizes = [...document.querySelectorAll("table, div.math mjx-math")].map((each) => [
    each,
    each.parentElement.closest("div, section").clientWidth / each.offsetWidth,
  ]);
  for (const [each, room] of sizes) if (room < 1) each.style.zoom = room * 0.98;

  const formulas = document.querySelectorAll(
    ".math:not(:has(mjx-container)), .math:has(mjx-merror, mjx-mtext[style*='red'])",
  );
  const pictures = [...document.images].filter((each) => !each.naturalWidth);
  return [...formulas, ...pictures].map(
    (each) => `${each.closest("article").id} ${each.alt ?? each.textContent}`,
  );
}
