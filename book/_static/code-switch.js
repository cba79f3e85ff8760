// Let a reader put all the code away, on every page, until they ask for it again.
const WITHOUT_CODE = "without-code";

document.addEventListener("DOMContentLoaded", () => {
  if (!document.querySelector(".cell_input")) return;
  const label = document.createElement("label");
  label.className = "code-switch";
  label.innerHTML = '<input type="checkbox"> Read without the code';
  const box = label.firstChild;
  const apply = () => document.body.classList.toggle(WITHOUT_CODE, box.checked);
  box.checked = localStorage.getItem(WITHOUT_CODE) === "true";
  box.addEventListener("change", () => {
    apply();
    localStorage.setItem(WITHOUT_CODE, box.checked);
  });
  apply();
  document.querySelector(".bd-article h1").after(label);
});
