// Starts the view that the page names.
import { followAsvLink } from "./asv-links.js";
import { restoreTheme, startChrome } from "./chrome.js";
import { MissingFile } from "./data/load.js";
import { el, fill } from "./dom.js";
import { notice } from "./parts.js";
import { onChange } from "./state.js";
import "./custom.js";

function explain(error) {
  if (!(error instanceof MissingFile)) return;
  const reload = el(
    "button.link-button",
    { type: "button", onclick: () => location.reload() },
    "Reload the page",
  );
  const why = "The site was probably published again since this page was opened. ";
  fill(document.querySelector("main"), notice("Some data could not be loaded", why, reload));
}

/** Drawings take turns, so a slow one never paints over a newer one; states passed meanwhile are skipped. */
async function run(setUp, root) {
  const draw = await setUp(root);
  let turn = Promise.resolve();
  let waiting = 0;
  const redraw = () => {
    waiting += 1;
    root.setAttribute("aria-busy", "true");
    const take = async () => {
      if (--waiting) return;
      await draw();
      if (!waiting) root.removeAttribute("aria-busy");
    };
    turn = turn.then(take).catch((error) => {
      root.removeAttribute("aria-busy");
      reportError(error);
    });
  };
  onChange(redraw);
  redraw();
}

/** `views/x.js` exports `xView`, which sets the view up once and returns what draws it for the current state. */
async function start() {
  startChrome();
  const { page } = document.body.dataset;
  const [view, id] = page === "index" ? ["overview", "list"] : [page, "view"];
  const root = document.getElementById(id);
  if (page === "index") onChange(followAsvLink);
  if (!root) return;
  root.setAttribute("aria-busy", "true");
  await run((await import(`js/views/${view}.js`))[`${view}View`], root);
}

restoreTheme();
addEventListener("error", (event) => explain(event.error));
addEventListener("unhandledrejection", (event) => explain(event.reason));
if (document.body.dataset.page !== "index" || !followAsvLink()) start();
