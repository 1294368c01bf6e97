import { h } from "./dom.js";

const STORED = "upthread.theme";
const THEMES = ["auto", "light", "dark"];

/** Applies the stored theme, and returns the button that changes it. */
export function themeButton() {
  let place = Math.max(0, THEMES.indexOf(localStorage.getItem(STORED) ?? ""));
  const button = h("button.quiet", {
    onclick() {
      place = (place + 1) % THEMES.length;
      localStorage.setItem(STORED, apply());
    },
  });
  const apply = () => {
    const theme = THEMES[place] ?? "auto";
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
    return theme;
  };
  apply();
  return button;
}
