// A comparison as a page, and as Markdown.
import { el, groupBy } from "../../dom.js";
import { changeText, ratioText, shareText, whole } from "../../format.js";
import { fold, paged, pointText, seriesLink } from "../../parts.js";

// Worst first: the heading, and whether the rows show without a click.
export const VERDICTS = new Map([
  ["failed", ["Failed", true]],
  ["regression", ["Worse", true]],
  ["improvement", ["Better", true]],
  ["fixed", ["Fixed", true]],
  ["inconclusive", ["Inconclusive", false]],
  ["added", ["Added", false]],
  ["removed", ["Removed", false]],
  ["unchanged", ["Unchanged", false]],
]);
const ALWAYS_COUNTED = ["regression", "improvement", "inconclusive", "unchanged"];

export const ratioOf = ({ before, after }) => (before.value === after.value ? 1 : after.value / before.value);
const sizeOf = ({ worse = 0 }) => Math.min(Math.abs(worse), Number.MAX_VALUE);

/** [verdict, pairs] for every verdict, worst first. */
export function byVerdict(pairs) {
  const groups = groupBy(
    pairs.toSorted((a, b) => Boolean(b.lasting) - Boolean(a.lasting) || sizeOf(b) - sizeOf(a)),
    (pair) => pair.verdict,
  );
  return [...VERDICTS.keys()].map((verdict) => [verdict, groups.get(verdict) ?? []]);
}

export function tallies(groups) {
  const tally = ([verdict, { length }]) => {
    const colour = length ? ({ failed: "regression", fixed: "improvement" }[verdict] ?? verdict) : "muted";
    return el("li.card", el(`p.big.${colour}`, whole(length)), el("p.label", VERDICTS.get(verdict)[0]));
  };
  return el(
    "ul.tallies",
    groups.filter(([verdict, pairs]) => pairs.length || ALWAYS_COUNTED.includes(verdict)).map(tally),
  );
}

export function sections(groups, { sha, showPlace, openAll }) {
  const filled = groups.filter(([, pairs]) => pairs.length);
  return filled.map(([verdict, pairs], at) => {
    const [heading, open] = VERDICTS.get(verdict);
    const rows = () => paged(el("ul.rows"), pairs, (pair) => pairRow(pair, sha, showPlace), 25);
    const isTelling = verdict === "inconclusive" && pairs[0].lasting;
    const isOpen = open || openAll || Boolean(isTelling) || (at === 0 && verdict !== "unchanged");
    const section = fold(".card", [heading, el("span.count", whole(pairs.length))], rows, isOpen);
    section.dataset.verdict = verdict;
    return section;
  });
}

function changeOf(pair) {
  const decided = pair.verdict === "regression" || pair.verdict === "improvement";
  return decided ? changeText(ratioOf(pair), pair.verdict, pair.series.unit) : ratioText(ratioOf(pair));
}

function remarkOf({ verdict, reason, limit, lasting }) {
  const noise = limit > 0 && shareText(Math.expm1(limit), "±");
  if (verdict === "inconclusive" && lasting) return `history shows a lasting ${lasting}`;
  return reason || (noise && `${verdict === "inconclusive" ? "within " : ""}noise ${noise}`);
}

function pairRow(pair, sha, showPlace) {
  const { series, table, verdict } = pair;
  return el(
    "li.change.compared",
    seriesLink(series, table, { place: showPlace ? table.label : "", sha }),
    el("span.figure", `${pointText(pair.before, series.unit)} → ${pointText(pair.after, series.unit)}`),
    el(
      "span.delta",
      el(verdict === "unchanged" ? "span.muted" : `span.pill.${verdict}`, changeOf(pair) || verdict),
      el("small", remarkOf(pair)),
    ),
  );
}
