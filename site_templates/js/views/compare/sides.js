// The form that picks what to compare, and what the state says is picked.
import { findCommit, previousCommit } from "../../data/catalog.js";
import { el } from "../../dom.js";
import { day, shortHash } from "../../format.js";
import { hashLink, tagPills } from "../../parts.js";
import { state, update } from "../../state.js";

const RECENT_SUGGESTIONS = 200;

export const nameOf = (commit) => commit.tags.at(-1) ?? shortHash(commit.sha);

/** The commit that a key of the state names. A tag that was not measured stands for the last commit before it that was. */
function resolve(catalog, key, fallback) {
  const typed = state().get(key);
  if (!typed) return { key, commit: fallback, typed: fallback ? nameOf(fallback) : "" };
  const commit = findCommit(catalog, typed);
  if (commit) return { key, commit, typed: typed === commit.sha ? nameOf(commit) : typed };
  const position = catalog.tags.find(([tag]) => tag === typed)?.[1];
  return {
    key,
    typed,
    near: true,
    commit: catalog.commits.findLast((one) => one.place === "line" && one.position <= position),
  };
}

const newest = (catalog) =>
  catalog.commits.findLast(({ place }) => place === "line") ?? catalog.commits.at(-1);

export function chosenCommits(catalog) {
  const head = resolve(catalog, "head", newest(catalog));
  const table = catalog.tables.find(({ columnOf }) => columnOf.has(head.commit?.index));
  return [resolve(catalog, "base", head.commit && previousCommit(catalog, head.commit, table)), head];
}

export function chosenTables(catalog) {
  const at = (commit) => catalog.tables.filter(({ columnOf }) => columnOf.has(commit?.index));
  const side = resolve(
    catalog,
    "commit",
    catalog.commits.findLast((commit) => at(commit).length > 1) ?? newest(catalog),
  );
  const tables = at(side.commit);
  const named = (key) => tables.find((table) => table.key === state().get(key));
  const base = named("left") ?? tables.find((table) => table !== named("right"));
  return { side, tables, base, head: named("right") ?? tables.find((table) => table !== base) };
}

export function suggestions({ commits }) {
  const offered = commits.filter(
    (commit) => commit.tags.length || commit.index >= commits.length - RECENT_SUGGESTIONS,
  );
  const option = (commit) =>
    el("option", { value: nameOf(commit) }, `${day(commit.date)}: ${commit.subject}`);
  return el("datalist", { id: "revisions" }, offered.reverse().map(option));
}

export function commitField(label, { key, commit, typed, near }) {
  const onchange = (event) => update({ [key]: event.target.value.trim() });
  const input = el("input", {
    value: typed,
    list: "revisions",
    placeholder: "A tag or a hash",
    spellcheck: "false",
    "data-key": key,
    onchange,
  });
  const found = commit && [hashLink(commit.sha), el("span", day(commit.date)), tagPills(commit)];
  return el(
    "div.side-choice",
    el("label", el("span.label", label), input),
    found && [el("p", commit.subject), el("p.meta", found)],
    near &&
      el(
        "p.note",
        commit
          ? `${typed} was not measured. This is the last commit before it that was.`
          : `No measured commit is known as “${typed}”.`,
      ),
  );
}

export function tableField(label, key, tables, chosen) {
  const option = (table) => el("option", { value: table.key, selected: table === chosen }, table.label);
  const onchange = (event) => update({ [key]: event.target.value });
  return el(
    "div.side-choice",
    el("label", el("span.label", label), el("select", { "data-key": key, onchange }, tables.map(option))),
  );
}

export function swapButton(changes) {
  return el("button", { type: "button", "data-key": "swap", onclick: () => update(changes) }, "⇄ Swap");
}
