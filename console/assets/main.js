import { fill, h } from "./dom.js";
import { keyButton } from "./key.js";
import { pages } from "./pages.js";
import { href, onVisit } from "./router.js";
import { themeButton } from "./theme.js";
import { empty } from "./ui/notice.js";
import { ignoreDoublePresses } from "./ui/presses.js";
import { toasts } from "./ui/toast.js";

const main = h("main", { tabindex: -1 });
const menu = h("nav", { "aria-label": "Pages" });

ignoreDoublePresses();
document.body.append(
  h("button.skip", { onclick: () => main.focus() }, "Skip to content"),
  h(
    "header.masthead",
    h("a.brand", { href: href("") }, h("img", { src: "console/icon.svg", alt: "" }), "Upthread"),
    menu,
    h("div.row", keyButton(), themeButton()),
  ),
  main,
  toasts,
);

onVisit((path, visit) => {
  const page = path ? pages.find((page) => page.path === path) : pages[0];
  const arriving = !main.hasChildNodes();
  document.title = `${page?.title ?? "Not found"} · Upthread`;
  fill(
    menu,
    pages.map((one) =>
      h("a", { href: href(one.path), "aria-current": one === page && "page" }, one.title),
    ),
  );
  fill(main, page ? page.render(visit) : empty("No such page", "Choose one from the menu."));
  if (!arriving) main.focus({ preventScroll: true });
  scrollTo(0, 0);
});
