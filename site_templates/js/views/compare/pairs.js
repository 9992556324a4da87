// Loads the two sides of a comparison, and pairs their series.
import { hardwareAt, loadRuns, loadSeries, tablesAt, unitAt } from "../../data/catalog.js";
import { loadColumn, NO_POINT, OK } from "../../data/tiles.js";
import { joined } from "../../format.js";
import { changedPackages } from "./packages.js";
import { budgeted, byEstimates, byMargins, byStatus, loadKnowledge, ruled } from "./verdicts.js";

/** Every series of a table, with its point at a commit. */
async function loadSide(catalog, table, commit) {
  const [series, known, pointAt] = await Promise.all([
    loadSeries(table),
    loadKnowledge(catalog, table),
    loadColumn(table, commit),
  ]);
  const column = table.columnOf.get(commit.index);
  return series.map((one) => ({
    series: one,
    table,
    known,
    point: { ...pointAt(one.slot), unit: unitAt(one, column).unit },
  }));
}

const haveValues = ({ before, after }) => before.status === OK && after.status === OK;

export async function compareCommits(catalog, base, head) {
  const sidesOf = ({ columnOf }) => columnOf.has(base.index) + columnOf.has(head.index);
  const runs = await loadRuns(catalog, head);
  const compare = async (table) => {
    const failure = runs.find((run) => run.table === table.number && run.failure)?.failure;
    const part = await compareTable(catalog, table, [base, head], failure);
    const isAlone = sidesOf(table) === 1 && catalog.tables.some((other) => sidesOf(other) === 2);
    if (!isAlone || part.pairs.some(({ verdict }) => verdict === "failed")) return part;
    const side = table.columnOf.has(base.index) ? "base" : "head";
    return { pairs: [], notes: [`Not compared: ${table.label} has results only for the ${side}.`] };
  };
  const parts = Promise.all(catalog.tables.filter(sidesOf).map(compare));
  const [found, packages] = await Promise.all([parts, changedPackages(catalog, base, head)]);
  return { ...together(found), packages };
}

const together = (parts) => ({
  pairs: parts.flatMap(({ pairs }) => pairs),
  notes: parts.flatMap(({ notes }) => notes),
  packages: parts.flatMap(({ packages = [] }) => packages),
});

async function compareTable(catalog, table, commits, failure) {
  const [bases, heads] = await Promise.all(commits.map((commit) => loadSide(catalog, table, commit)));
  const columns = commits.map(({ index }) => table.columnOf.get(index));
  const pairs = heads.flatMap(({ series, known, point }, slot) => {
    const pair = { series, table, before: bases[slot].point, after: point };
    const judged = haveValues(pair) ? byEstimates(known, pair, columns) : byStatus(known, pair, failure);
    if (!judged) return [];
    const ruling = haveValues(pair) ? ruled(known, pair, judged, commits) : judged;
    return [{ ...pair, ...budgeted(known, pair, judged, ruling, columns) }];
  });
  const [was, is] = columns.map((column) => hardwareAt(table, column));
  return {
    pairs,
    notes: was && is && was !== is ? [`${table.label}: the hardware differs, from ${was} to ${is}.`] : [],
  };
}

/** Each side is a table and a commit. */
export async function compareTables(catalog, ...sides) {
  const keyOf = ({ series, point }) =>
    JSON.stringify([series.benchmark, series.params.toSorted(), series.metric, point.unit]);
  const loaded = await Promise.all(sides.map(([table, commit]) => loadSide(catalog, table, commit)));
  const [bases, heads] = loaded.map((side) => new Map(side.map((one) => [keyOf(one), one])));
  const pairs = [...new Map([...bases, ...heads])].flatMap(([key, { series, table, known }]) => {
    const both = [bases.get(key), heads.get(key)];
    const [before, after] = both.map((one) => one?.point ?? NO_POINT);
    const pair = { series, table, before, after };
    const judged = haveValues(pair) ? byMargins(both, pair) : byStatus(known, pair);
    return judged ? [{ ...pair, ...judged }] : [];
  });
  return { pairs, notes: [] };
}

/** Each table that measured only the head, with the one most like it that measured only the base, and how they differ. */
export function upgrades(catalog, base, head) {
  const only = (commit, other) =>
    tablesAt(catalog, commit).filter(({ columnOf }) => !columnOf.has(other.index));
  return only(head, base).flatMap((to) => {
    const found = only(base, head).map((from) => ({ from, to, differences: differences(from, to) }));
    const distance = ({ from, differences: { length } }) =>
      from.machine === to.machine ? length : 1000 + length;
    return found.sort((a, b) => distance(a) - distance(b)).slice(0, 1);
  });
}

function differences(...tables) {
  const [from, to] = tables.map(({ machine, env }) => new Map([["machine", machine], ...env]));
  const keys = [...new Set([...from.keys(), ...to.keys()])].filter((key) => from.get(key) !== to.get(key));
  // asv's `env_name` mostly repeats the other keys.
  return keys
    .filter((key) => key !== "env_name" || keys.length === 1)
    .map((key) => `${key} ${from.get(key) ?? "(none)"} → ${to.get(key) ?? "(none)"}`);
}

/** The tables that both commits share as usual, and the others across their upgrade. */
export async function compareAcross(catalog, base, head) {
  const found = upgrades(catalog, base, head);
  const rest = catalog.tables.filter(
    (table) => !found.some(({ from, to }) => table === from || table === to),
  );
  const across = async ({ from, to, differences: what }) => ({
    ...(await compareTables(catalog, [from, base], [to, head])),
    notes: [`Compared across ${joined(what)}. A difference may come from that, or from the code.`],
  });
  return together(
    await Promise.all([...found.map(across), compareCommits({ ...catalog, tables: rest }, base, head)]),
  );
}
