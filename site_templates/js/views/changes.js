// Every change that was found, folded by commit.
import { choice, newSearchBox, tabs } from "../controls.js";
import { findCommit, loadCatalog } from "../data/catalog.js";
import { load } from "../data/load.js";
import { el, fill, refill } from "../dom.js";
import { counted, matcher, seriesName, shortHash, sizeOf } from "../format.js";
import { paged } from "../parts.js";
import { state, update } from "../state.js";
import { eventCard } from "./changes/event.js";

const isOpen = (change) => change.state === "open" && change.verdict === "regression";
const KINDS = [
  ["open", "Open", (change) => isOpen(change) && change.live],
  ["unconfirmed", "Unconfirmed", (change) => change.state === "unconfirmed"],
  ["accepted", "Accepted", (change) => change.state === "accepted"],
  ["recovered", "Recovered", (change) => change.state === "recovered"],
  ["improved", "Improved", (change) => change.verdict === "improvement" && change.state !== "unconfirmed"],
  ["ended", "No longer measured", (change) => isOpen(change) && !change.live],
  ["all", "All", () => true],
];
const SIZES = [
  ["", "Any"],
  ["10", "10% or more"],
  ["25", "25% or more"],
  ["50", "50% or more"],
  ["100", "2× or more"],
];
const ORDERS = [
  ["", "Newest first"],
  ["size", "Largest first"],
];

export async function changesView(root) {
  const catalog = await loadCatalog();
  const events = await load(catalog.changes);
  const [kinds, options, summary, list] = [
    el("div.toolbar"),
    el("div.toolbar"),
    el("p.muted", { role: "status" }),
    el("div.stack.wide"),
  ];
  const search = newSearchBox("Search names and subjects");
  fill(
    root,
    el("div.headline", el("h1", "Changes"), summary),
    kinds,
    el("div.toolbar", search, options),
    list,
  );
  return () => {
    const revision = state().get("commit");
    const candidates = narrowed(events, filter(catalog, revision));
    const [kind, , isOfKind] =
      KINDS.find(([key]) => key === state().get("state")) ?? KINDS.at(revision ? -1 : 0);
    const shown = narrowed(candidates, isOfKind);
    if (state().get("sort") === "size") shown.sort((a, b) => largest(b) - largest(a));
    const tallies = KINDS.map(([key, label, test]) => [key, label, total(narrowed(candidates, test))]);
    refill(
      kinds,
      tabs(
        "State",
        "state",
        tallies.filter(([key, , count]) => count || [kind, "open", "all"].includes(key)),
        kind,
      ),
    );
    refill(
      options,
      choice("Size", "size", SIZES),
      choice("Sort", "sort", ORDERS),
      revision && commitChip(revision),
    );
    summary.textContent = `${counted(total(shown), "change")} at ${counted(new Set(shown.map(({ at }) => at)).size, "commit")}.`;
    const none = events.length ? "No change fits these filters." : "No lasting change has been found yet.";
    const card = (event) => eventCard(catalog, event, revision ? 25 : 4);
    fill(list, shown.length ? paged(el("div.stack"), shown, card, 20, 20) : el("p.card.none", none));
  };
}

const total = (events) => events.reduce((sum, event) => sum + event.changes.length, 0);
const largest = (event) => event.changes.reduce((most, change) => Math.max(most, sizeOf(change)), 0);

function narrowed(events, test) {
  const narrow = (event) => ({ ...event, changes: event.changes.filter((change) => test(change, event)) });
  return events.map(narrow).filter((event) => event.changes.length);
}

function filter(catalog, revision) {
  const matches = matcher(state().get("q"));
  const least = Math.log1p((Number(state().get("size")) || 0) / 100);
  const commit = findCommit(catalog, revision);
  return (change, event) =>
    (!revision || [event.at, change.at].includes(commit?.index)) &&
    sizeOf(change) >= least &&
    matches(
      `${seriesName(change)} ${change.metric} ${catalog.tables[change.table].label} ${catalog.commits[event.at].subject}`,
    );
}

function commitChip(revision) {
  const text = `Only ${revision.length >= 40 ? shortHash(revision) : revision} ×`;
  return el(
    "button",
    {
      type: "button",
      "aria-pressed": "true",
      title: "Show every commit",
      onclick: () => update({ commit: "" }),
    },
    text,
  );
}
