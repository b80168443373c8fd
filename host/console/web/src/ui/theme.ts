const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const system = () => (systemIsDark.matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? system();
  dispatchEvent(new Event("theme"));
}

/** Going back to the system's theme follows the system again. */
export function switchTheme() {
  const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (next === system()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}

systemIsDark.addEventListener("change", applyTheme);
