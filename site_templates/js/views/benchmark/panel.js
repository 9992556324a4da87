// One chart with its legend.
import { spotlight } from "../../chart/plot.js";
import { pointText } from "../compare/report.js";
import { OK } from "../../data/tiles.js";
import { el } from "../../dom.js";
import { joined, shareText, shortHash } from "../../format.js";
import { changePill, paged } from "../../parts.js";
import { pageUrl } from "../../site.js";
import { state } from "../../state.js";

const LEGEND_ROWS = 12;
const KEYS = "Arrow keys move along the points, Enter pins one, plus and minus zoom.";

export function panelCard({ title, lines, left, isScaling }, number) {
  const { better } = lines[0].series ?? lines[0].members[0];
  const commits = new Set(
    isScaling ? lines.flatMap(({ points }) => points.map(({ commit }) => shortHash(commit.sha))) : [],
  );
  const attributes = {
    tabindex: 0,
    role: "group",
    "aria-label": `Chart of ${title}. ${KEYS}`,
    "data-key": `chart ${number}`,
  };
  const chart = el("div.chart", attributes, el("div.drawing", { "aria-hidden": "true" }));
  const remarks = joined(
    `${better} is better`,
    commits.size > 0 && (commits.size > 1 ? "at each series’ newest commit" : `at ${[...commits][0]}`),
  );
  const header = el(
    "header",
    el("h2", title),
    el("small", remarks, el("span.scale-note")),
    el("small.hint", isScaling ? "Click a point to pin it" : "Click to pin, drag to zoom"),
  );
  const unseen = left > 0 && el("p.more", `${left} more series are not drawn. Filter or split to see them.`);
  return el("section.card.panel", header, chart, legend(lines, chart, isScaling), unseen);
}

function legend(lines, chart, isScaling) {
  const heads = [
    ["Latest"],
    ["Last change"],
    ["Noise", "optional"],
    ["Detects", "optional", "The smallest lasting change that it can show"],
  ];
  const head = ([text, kind = "", title]) => el(`th.figure.${kind}`, { scope: "col", title }, text);
  const row = (line) => {
    const light = (on) => () => spotlight(chart, on && lines.length > 1 ? line.number : null);
    const events = {
      onpointerenter: light(true),
      onpointerleave: light(false),
      onfocusin: light(true),
      onfocusout: light(false),
    };
    return el("tr", events, el("td", key(line, lines.length > 1)), !isScaling && figures(line));
  };
  const [body, more] = paged(el("tbody"), lines, row, LEGEND_ROWS);
  return [
    el(
      "table.plain",
      el("thead", el("tr", el("th", { scope: "col" }, "Series"), !isScaling && heads.map(head))),
      body,
    ),
    more,
  ];
}

function key({ colour, dash, label, series, points }, canIsolate) {
  const remark = series
    ? !series.live && " ended"
    : !points.some(({ status }) => status === OK) && " no value";
  const path = el("path", {
    d: "M0 5H22",
    stroke: colour,
    "stroke-width": 3,
    "stroke-dasharray": dash.join(" "),
  });
  const content = [
    el("svg.swatch", { "aria-hidden": "true" }, path),
    el("span", label, remark && el("small", remark)),
  ];
  if (!series || !canIsolate) return el("span.key", { title: label }, content);
  const kept = [...state()].filter(([name]) => !series.values.has(name));
  return el(
    "a.key",
    { href: pageUrl("benchmark", [...kept, ...series.values]), title: `Show only ${label}` },
    content,
  );
}

function figures({ series, points }) {
  const [latest, change] = [points.findLast(({ aside }) => !aside) ?? points[0], series.changes.at(-1)];
  return [
    el("td.figure", latest ? pointText(latest, series.unit) : "–"),
    el(
      "td.figure",
      change
        ? [
            change.state !== "open" &&
              change.state !== "unconfirmed" &&
              el("small.optional", `${change.state} `),
            changePill(change, series.unit),
          ]
        : el("span.muted", "none"),
    ),
    el("td.figure.optional", series.noise ? shareText(series.noise, "±") : series.noise === 0 ? "none" : "–"),
    el(
      "td.figure.optional",
      series.detectable ? shareText(series.detectable) : series.detectable === 0 ? "any" : "–",
    ),
  ];
}
