// The changes of one commit: a small chart each, the suspects, and the rule that accepts them.
import { copyButton } from "../../controls.js";
import { loadRow, OK } from "../../data/tiles.js";
import { el, fill } from "../../dom.js";
import { counted, day, joined, readable, shortHash } from "../../format.js";
import {
  changePill,
  fold,
  hashLink,
  link,
  paged,
  seriesLink,
  sparkline,
  sparkPath,
  tagPills,
} from "../../parts.js";
import { commitUrl, compareUrl, diffUrl, sourceUrl } from "../../site.js";

const POINTS_AROUND = 30;
// The least range of a small chart, as a share of its largest value, so that jitter looks flat.
const LEAST_SPAN = 0.1;

export function suspectsUrl(before, commit) {
  return (
    (commit.position - before.position === 1 && sourceUrl(commit.sha)) || diffUrl(before.sha, commit.sha)
  );
}

export function eventCard(catalog, event, rows) {
  const [before, commit] = [catalog.commits[event.from], catalog.commits[event.at]];
  const suspects = commit.position - before.position;
  const acceptable =
    event.rule && event.changes.some((change) => change.state === "open" && change.verdict === "regression");
  return el(
    "article.card.event",
    el(
      "header",
      el("h2", link(commitUrl(commit.sha), commit.subject || shortHash(commit.sha))),
      el(
        "p.meta",
        hashLink(commit.sha),
        el("span", day(commit.date)),
        tagPills(commit),
        link(suspectsUrl(before, commit), "Diff"),
        link(compareUrl(before.sha, commit.sha), "Compare"),
      ),
      event.note && el("p.note", event.note),
    ),
    paged(el("ul.rows"), event.changes, (change) => changeRow(catalog, change, event), rows, 50),
    suspects > 1 &&
      fold("", `Any of ${counted(suspects, "commit")} may be the cause`, () => suspectList(event, suspects)),
    acceptable && fold("", "Accept this regression", () => acceptance(event.rule, commit)),
  );
}

/** A change with more suspects than its `event` says how many. */
export function changeRow(catalog, change, event) {
  const [before, commit] = [catalog.commits[change.from], catalog.commits[change.at]];
  const suspects = change.from < event?.from && `${commit.position - before.position} suspects`;
  const table = catalog.tables[change.table];
  const place = catalog.tables.length > 1 ? table.label : "";
  const chart = sparkline();
  whenSeen(chart, () => drawChange(chart, table, change));
  return el(
    "li.change",
    seriesLink(change, table, { place, sha: commit.sha }),
    chart,
    el("span.figure", `${readable(change.before, change.unit)} → ${readable(change.after, change.unit)}`),
    el(
      "span.delta",
      changePill(change, change.unit),
      el("small", joined(change.state !== "open" && change.state, change.gradual && "gradual", suspects)),
    ),
  );
}

function whenSeen(element, act) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      act();
    },
    { rootMargin: "600px" },
  );
  observer.observe(element);
}

async function drawChange(chart, table, change) {
  const column = table.columnOf.get(change.at);
  const start = Math.max(column - POINTS_AROUND, 0);
  const points = await loadRow(table, change.slot, start, Math.min(column + POINTS_AROUND, table.drawn));
  const joint = column - start;
  const values = points.map((point) =>
    point.status === OK && point.epoch === points[joint].epoch ? point.value : NaN,
  );
  const known = values.filter((value) => !Number.isNaN(value));
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const span = Math.max(high - low, LEAST_SPAN * Math.max(high, -low)) || 1;
  const heights = values.map((value) => 12.5 + (25 * (value - (low + high) / 2)) / span);
  const last = values.findLastIndex((value, at) => at < joint && !Number.isNaN(value));
  const part = (keep) => heights.map((height, at) => (keep(at) ? height : NaN));
  fill(
    chart,
    sparkPath(part((at) => at <= last)),
    sparkPath(
      part((at) => at >= last),
      change.verdict,
    ),
  );
}

function suspectList(event, count) {
  const item = ([sha, subject]) =>
    el(
      "li",
      el(sourceUrl(sha) ? "a.hash" : "span.hash", { href: sourceUrl(sha) || null }, shortHash(sha)),
      subject,
    );
  const older = count - event.suspects.length;
  return el(
    "div.padded",
    el("ul.suspects", event.suspects.toReversed().map(item)),
    older > 0 && el("p.muted", `and ${older} older`),
  );
}

function acceptance(rule, commit) {
  return el(
    "div.padded",
    el(
      "p.muted",
      "Add this to ",
      el("code", "benchpages.toml"),
      ", or run ",
      el("code", `benchpages accept ${shortHash(commit.sha)}`),
      ".",
    ),
    el(
      "div.copyable",
      el("pre", { tabindex: 0 }, rule),
      copyButton("Copy", () => rule),
    ),
  );
}
