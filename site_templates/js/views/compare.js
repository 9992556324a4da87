// Two commits side by side, or two machines or environments at one commit.
import { compareCommits, compareTables } from "./compare/pairs.js";
import { byVerdict, markdown, sections, tallies } from "./compare/report.js";
import {
  chosenCommits,
  chosenTables,
  commitField,
  nameOf,
  suggestions,
  swapButton,
  tableField,
} from "./compare/sides.js";
import { copyButton, newSearchBox, tabs } from "../controls.js";
import { loadCatalog } from "../data/catalog.js";
import { el, fill, refill } from "../dom.js";
import { matcher, seriesName } from "../format.js";
import { link, setTitle } from "../parts.js";
import { diffUrl } from "../site.js";
import { state } from "../state.js";

const MODES = [
  ["", "Two commits"],
  ["machines", "Two machines or environments"],
];

export async function compareView(root) {
  const catalog = await loadCatalog();
  const [form, summary, actions, results] = [
    el("div.stack"),
    el("div.stack"),
    el("div.toolbar"),
    el("div.stack"),
  ];
  const tools = el("div.toolbar", newSearchBox("Search these series"), el("span.grow"), actions);
  fill(root, el("h1", "Compare"), form, summary, tools, results, suggestions(catalog));
  let last = {};
  return async () => {
    const chosen = (state().get("mode") === "machines" ? machines : commits)(catalog);
    refill(
      form,
      el("div.toolbar", catalog.tables.length > 1 && tabs("What to compare", "mode", MODES)),
      el("div.card.padded", chosen.fields),
    );
    tools.hidden = !chosen.compare;
    if (!chosen.compare) return void [fill(summary, el("p.card.none", chosen.lack)), fill(results)];
    if (last.key !== chosen.key) last = { key: chosen.key, ...(await chosen.compare()) };
    const { pairs, notes } = last;
    const query = state().get("q");
    const matches = matcher(query);
    const groups = byVerdict(
      pairs.filter(({ series, table }) => matches(`${seriesName(series)} ${series.metric} ${table.label}`)),
    );
    const apart = pairs.every(({ verdict }) => verdict === "added" || verdict === "removed");
    setTitle(chosen.title);
    fill(
      summary,
      tallies(groups),
      [...(apart ? ["No series was measured on both sides."] : []), ...notes].map((note) =>
        el("p.note", note),
      ),
    );
    fill(
      actions,
      link(chosen.diff, "Diff of the code"),
      copyButton("Copy as Markdown", () => markdown(chosen.title, groups, notes, chosen.showPlace)),
    );
    fill(results, sections(groups, { ...chosen, openAll: Boolean(query) }));
  };
}

function commits(catalog) {
  const sides = chosenCommits(catalog);
  const [base, head] = sides.map((side) => side.commit);
  const swap = swapButton({ base: sides[1].typed, head: sides[0].typed });
  const fields = el("div.sides", commitField("Base", sides[0]), swap, commitField("Head", sides[1]));
  if (!base || !head) return { fields, lack: "Choose two measured commits." };
  return {
    fields,
    key: `${base.sha} ${head.sha}`,
    title: `${nameOf(base)} → ${nameOf(head)}`,
    sha: head.sha,
    diff: diffUrl(base.sha, head.sha),
    showPlace: catalog.tables.length > 1,
    compare: () => compareCommits(catalog, base, head),
  };
}

function machines(catalog) {
  const { side, tables, base, head } = chosenTables(catalog);
  const commit = commitField("Commit", side);
  if (!base || !head)
    return { fields: commit, lack: "Choose a commit that two machines or environments measured." };
  const swap = swapButton({ left: head.key, right: base.key });
  return {
    fields: [
      commit,
      el(
        "div.sides",
        tableField("Base", "left", tables, base),
        swap,
        tableField("Head", "right", tables, head),
      ),
    ],
    key: `${side.commit.sha} ${base.key} ${head.key}`,
    title: `${base.label} → ${head.label} at ${nameOf(side.commit)}`,
    sha: side.commit.sha,
    compare: () => compareTables(catalog, base, head, side.commit),
  };
}
