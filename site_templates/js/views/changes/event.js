// What happened at one commit: a row for each benchmark, the suspects, and the rule that accepts it.
import { el, groupBy } from "../../dom.js";
import { counted, day, shortHash } from "../../format.js";
import { fold, hashLink, link, paged, tagPills } from "../../parts.js";
import { commitUrl, compareUrl, sourceUrl, suspectsUrl } from "../../site.js";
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
      el("h2", link(commitUrl(commit.sha), commit.subject || shortHash(commit.sha))),
      el(
        "p.meta",
        hashLink(commit.sha),
        el("span", day(commit.date)),
        tagPills(commit),
        before && [
          link(suspectsUrl(before, last), "Diff"),
          link(compareUrl(before.sha, last.sha), "Compare"),
        ],
      ),
      event.note && el("p.note", event.note),
    ),
    paged(el("ul.rows"), [...groupBy(event.changes, kindOf).values()], folded, rows, 50),
    suspects > 1 &&
      fold(
        "",
        `Any of ${counted(suspects, "commit")} may be the cause`,
        () => suspectList(event, before, last),
        false,
        scope,
      ),
    isAcceptable(event) && fold("", "Accept this regression", () => acceptance([event]), false, scope),
  );
}

function suspectList(event, before, last) {
  const item = ([, sha, subject]) =>
    el("li", el("a.hash", { href: sourceUrl(sha) || commitUrl(sha) }, shortHash(sha)), subject);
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
