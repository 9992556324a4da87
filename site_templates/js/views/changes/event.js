// What happened at one commit: a row for each benchmark, the suspects, and the rule that accepts it.
import { el, groupBy } from "../../dom.js";
import { counted, day, shortHash, shortName } from "../../format.js";
import { breakable, fold, hashLink, link, packageList, paged, tagPills } from "../../parts.js";
import { commitUrl, compareUrl, profileUrl, sourceUrl, suspectsUrl } from "../../site.js";
import { acceptance, isAcceptable } from "./acceptance.js";
import { changeRow } from "./row.js";

/** The links and the suspects cover every row, so that the cause is among them. */
export function eventCard(catalog, event, rows) {
  const commit = catalog.commits[event.at];
  const end = (key, pick) => event.changes.map((change) => change[key]).reduce((a, b) => pick(a, b));
  const [before, last] = [end("from", Math.min), end("at", Math.max)].map((at) => catalog.commits[at]);
  const suspects = before ? last.position - before.position : 0;
  const scope = `${event.at} ${event.changes[0].kind} ${event.note}`;
  const latestStart = end("from", Math.max);
  // The commits that are among the suspects of every row, which are the likeliest cause.
  const shared = [latestStart, end("at", Math.min)].map((at) => catalog.commits[at]?.position);
  const likely = shared[1] - shared[0] > 0 && shared[1] - shared[0] < suspects ? shared : [0, 0];
  const fitting = likely[1] - likely[0];
  const row = (change) => changeRow(catalog, change, { latestStart });
  const kindOf = ({ benchmark, metric, kind, reason, table }) =>
    JSON.stringify([benchmark ?? [reason, table], metric, kind]);
  const folded = ([worst, ...rest]) => {
    const others = () => paged(el("ul.rows"), rest, row, 25);
    const more = counted(rest.length, "more series", "more series");
    const both = [
      row(worst),
      rest.length > 0 &&
        el("li.alike", fold("", `${more} of this benchmark`, others, false, scope + kindOf(worst))),
    ];
    return both.filter(Boolean);
  };
  return el(
    "article.card.event",
    el(
      "header",
      el(
        "h2",
        link(
          commitUrl(commit.sha),
          event.measuredAt ? "With no new commit" : commit.subject || shortHash(commit.sha),
        ),
      ),
      el(
        "p.meta",
        hashLink(commit.sha),
        el("span", day(event.measuredAt ?? commit.date)),
        tagPills(commit),
        suspects > 0 && [
          link(suspectsUrl(before, last), "Diff"),
          link(compareUrl(before.sha, last.sha), "Compare"),
        ],
      ),
      event.note && el("p.note", event.note),
      packageList(event.packages ?? []),
      flameGraphLine(catalog, event),
    ),
    paged(el("ul.rows"), [...groupBy(event.changes, kindOf).values()], folded, rows, 50),
    suspects > 1 &&
      fold(
        "",
        `Any of ${counted(suspects, "commit")} may be the cause` +
          (fitting ? `; ${fitting} ${fitting === 1 ? "fits" : "fit"} every series` : ""),
        () => suspectList(event, before, last, likely),
        false,
        scope,
      ),
    isAcceptable(event) && fold("", "Accept this regression", () => acceptance([event]), false, scope),
  );
}

/** Of the worst change that has profiles. The page that it opens offers the others. */
function flameGraphLine(catalog, { changes }) {
  const change = changes.find(({ flameGraph }) => flameGraph);
  if (!change) return null;
  const [base, head, culprit, gain] = change.flameGraph;
  const table = catalog.tables[change.table];
  const where = shortName(change.benchmark) + (catalog.tables.length > 1 ? ` on ${table.label}` : "");
  return el(
    "p.culprit",
    culprit && [el("code", breakable(culprit)), ` gained most in ${where}: +${gain}. `],
    link(profileUrl(change, table, base, head), "Flame graph"),
  );
}

function suspectList(event, before, last, [likelyAfter, likelyUpTo]) {
  const item = ([position, sha, subject]) =>
    el(
      "li",
      el("a.hash", { href: sourceUrl(sha) || commitUrl(sha) }, shortHash(sha)),
      el(
        "span",
        subject,
        position > likelyAfter && position <= likelyUpTo && [" ", el("span.pill", "fits every series")],
      ),
    );
  const listed = event.suspects.filter(
    ([position]) => position > before.position && position <= last.position,
  );
  const older = last.position - before.position - listed.length;
  return el(
    "div.padded",
    el("ul.suspects", listed.toReversed().map(item)),
    older > 0 && el("p.muted", `and ${older} older`),
  );
}
