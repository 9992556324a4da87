// One benchmark: its charts, its changes and its source.
import { downloadCsv } from "./benchmark/csv.js";
import { loadPanels, splitOf } from "./benchmark/lines.js";
import { panelCard } from "./benchmark/panel.js";
import { dimensionsOf, labelFor, select, seriesOf, varying } from "./benchmark/selection.js";
import { filters, options } from "./benchmark/toolbar.js";
import { drawHistory } from "../chart/history.js";
import { loadRuntime } from "../chart/plot.js";
import { commitsOf, focusOnLinkedCommit } from "../chart/range.js";
import { drawScaling } from "../chart/scaling.js";
import { findCommit, loadBenchmark, loadCatalog } from "../data/catalog.js";
import { el, fill, refill } from "../dom.js";
import { day, joined, readable, shortHash, shortName, whole } from "../format.js";
import { changePill, fold, link, notice, paged, setTitle } from "../parts.js";
import { pageUrl } from "../site.js";
import { state } from "../state.js";

const RESIZE_DELAY = 150;

export async function benchmarkView(root) {
  loadRuntime();
  const catalog = await loadCatalog();
  let page = {};
  watchWidth(root, () => dispatchEvent(new HashChangeEvent("hashchange")));
  return async () => {
    const name = state().get("name") ?? "";
    if (page.name !== name) page = await openPage(root, catalog, name);
    if (!page.entry) return;
    const commit = findCommit(catalog, state().get("commit"));
    const along = page.dimensions.find(({ key }) => key === state().get("x") && key.startsWith("p."));
    if (page.key !== keyOf(page, { along, commit })) await drawCharts(page, catalog, { along, commit });
    page.charts.forEach((chart) => chart.showPin());
  };
}

/** All that the charts depend on. Pinning a point of the line changes none of them. */
function keyOf(page, { along, commit }) {
  const matters = ([key]) => key !== "pin" && (key !== "commit" || along || commit?.place === "side");
  return JSON.stringify([
    [...state()].filter(matters),
    page.panels.clientWidth,
    Boolean(commit) && !state().has("pin"),
  ]);
}

/** A long name wraps between its parts. */
const breakable = (name) => name.split(/(?<=[./]|::)/).map((part) => [part, el("wbr")]);

function watchWidth(element, act) {
  let timer;
  new ResizeObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(
      () => element.clientWidth !== width && act((width = element.clientWidth)),
      RESIZE_DELAY,
    );
  }).observe(element);
  let width = element.clientWidth;
}

async function openPage(root, catalog, name) {
  const entry = await loadBenchmark(catalog, name);
  setTitle(name || "Benchmark");
  if (!entry) {
    const search = link(pageUrl("index", [["q", shortName(name)]]), "Search the benchmarks");
    fill(
      root,
      notice(
        "No such benchmark",
        `None is called “${name}”. It may have been renamed, or not be published yet. `,
        search,
      ),
    );
    return { name };
  }
  const series = seriesOf(catalog, entry);
  const page = { name, entry, series, dimensions: dimensionsOf(series), charts: [] };
  Object.assign(page, {
    filters: el("div.toolbar.grow"),
    options: el("div.toolbar"),
    panels: el("div.panels"),
    changes: el("div"),
  });
  const { pretty_name: prettyName, source } = entry.definition ?? {};
  const title = prettyName || shortName(name);
  const csv = el(
    "button",
    {
      type: "button",
      title: "Download the selected series",
      onclick: () => page.shown.length && downloadCsv(catalog, page.shown),
    },
    "CSV",
  );
  fill(
    root,
    el(
      "div.titled",
      el("div.headline", el("h1", breakable(title)), title !== name && el("p.muted", breakable(name))),
      csv,
    ),
    el("div.toolbar.controls", page.filters, page.options),
    page.panels,
    page.changes,
    source && fold(".card", "Source", () => el("div.padded", el("pre", { tabindex: 0 }, source))),
  );
  return page;
}

async function drawCharts(page, catalog, view) {
  page.key = keyOf(page, view);
  const selection = select(page.series, page.dimensions);
  page.shown = selection.shown;
  refill(page.filters, filters(page.dimensions, selection, page.series.length));
  view.split = splitOf(page.shown, page.dimensions, view.along);
  const [{ panels, left }] = await Promise.all([
    loadPanels(catalog, page.shown, page.dimensions, view),
    loadRuntime(),
  ]);
  const peers = panels.flatMap(({ lines }) => lines);
  const commits = commitsOf(peers);
  if (!view.along) focusOnLinkedCommit(catalog, commits, view.commit);
  page.charts.forEach((chart) => chart.finalize());
  const cards = panels.map(panelCard);
  page.panels.classList.toggle("split", cards.length > 2 || (cards.length > 1 && Boolean(view.split)));
  const rest = cards.length
    ? left > 0 && `${left} more charts are not drawn. Filter to see them.`
    : "No series fits these filters.";
  refill(page.panels, cards, rest && el("p.card.none", rest));
  fill(page.changes, changeList(catalog, page)).hidden = !page.changes.firstChild;

  page.charts = [];
  for (const [at, { lines }] of panels.entries()) {
    const element = cards[at].querySelector(".chart");
    const chart = await (view.along
      ? drawScaling(element, catalog, lines, view.along)
      : drawHistory(element, catalog, lines, peers));
    if (chart) page.charts.push(chart);
    else element.replaceWith(el("p.none", "No value was measured here."));
    if (chart?.y.type === "log") cards[at].querySelector(".scale-note").append(" · log scale");
  }
  const hasOutliers = page.charts.some(({ y }) => y.outliers);
  refill(page.options, options(page.dimensions, { ...view, commits: commits.length, hasOutliers }));
}

function changeList(catalog, { shown, dimensions }) {
  const telling = varying(shown, dimensions);
  const changes = shown
    .flatMap((series) => series.changes.map((change) => ({ series, change })))
    .sort((a, b) => b.change.at - a.change.at);
  const row = ({ series, change }) => {
    const commit = catalog.commits[change.at];
    const details = joined(shortHash(commit.sha), day(commit.date), labelFor(series, telling));
    return el(
      "li.change.compared",
      el(
        "a.name",
        { href: pageUrl("changes", [["commit", commit.sha]]) },
        el("b", commit.subject || shortHash(commit.sha)),
        el("small", details),
      ),
      el("span.figure", `${readable(change.before, series.unit)} → ${readable(change.after, series.unit)}`),
      el("span.delta", changePill(change, series.unit), el("small", change.state !== "open" && change.state)),
    );
  };
  const summary = ["Changes", el("span.count", whole(changes.length))];
  return changes.length > 0 && fold(".card", summary, () => paged(el("ul.rows"), changes, row, 5), true);
}
