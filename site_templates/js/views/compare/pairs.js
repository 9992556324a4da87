// Loads the two sides of a comparison, and pairs their series.
import { hardwareAt, loadRuns, loadSeries } from "../../data/catalog.js";
import { load } from "../../data/load.js";
import { FAILED, loadColumn, NO_POINT, OK } from "../../data/tiles.js";
import { changeText } from "../../format.js";
import { loadNoise } from "./noise.js";
import { judge } from "./verdicts.js";

// A smaller effect of the runner is not worth a sentence.
const NOTABLE_RUNNER = 0.03;

const counts = ({ before, after }) =>
  [before, after].some(({ status }) => status === OK || status === FAILED);

async function loadSide(catalog, table, commit) {
  const [series, evidence, pointAt] = await Promise.all([
    loadSeries(table),
    load(catalog.evidence[table.number]),
    loadColumn(table, commit),
  ]);
  return series.map((one) => ({
    series: one,
    table,
    point: pointAt(one.slot),
    threshold: evidence.threshold[one.slot],
    alert: evidence.alert[one.slot],
    sensitivity: evidence.sensitivity[one.slot] ?? 0,
    runner: evidence.runner,
  }));
}

/** For each series, the verdicts of the lasting changes between two commits of the line. */
async function lastingChanges(catalog, base, head) {
  const found = new Map();
  if (base.place !== "line" || head.place !== "line") return found;
  const [first, last] = [base.index, head.index].sort((a, b) => a - b);
  for (const change of (await load(catalog.changes)).flatMap((event) => event.changes)) {
    if (!change.verdict || change.state === "unconfirmed" || change.from < first || change.at > last)
      continue;
    const key = `${change.table} ${change.slot}`;
    const worse = (change.verdict === "regression") === base.index < head.index;
    found.set(key, (found.get(key) ?? new Set()).add(worse ? "regression" : "improvement"));
  }
  return found;
}

/** How many columns of a table are later than none of these commits. */
function columnsUpTo({ commits }, table, sides) {
  const last = Math.min(...sides.map(({ position }) => (position < 0 ? Infinity : position)));
  return table.commits.slice(0, table.drawn).findLastIndex((index) => commits[index].position <= last) + 1;
}

export async function compareCommits(catalog, base, head) {
  const sidesOf = ({ columnOf }) => columnOf.has(base.index) + columnOf.has(head.index);
  const [lasting, runs] = await Promise.all([lastingChanges(catalog, base, head), loadRuns(catalog, head)]);
  const compare = async (table) => {
    const failure = runs.some((run) => run.table === table.number && run.failure);
    const part = await compareTable(catalog, table, [base, head], { lasting, failure });
    const isAlone = sidesOf(table) === 1 && catalog.tables.some((other) => sidesOf(other) === 2);
    if (!isAlone || part.pairs.some(({ verdict }) => verdict === "failed")) return part;
    const side = table.columnOf.has(base.index) ? "base" : "head";
    return { pairs: [], notes: [`Not compared: ${table.label} has results only for the ${side}.`] };
  };
  const parts = await Promise.all(catalog.tables.filter(sidesOf).map(compare));
  return { pairs: parts.flatMap((part) => part.pairs), notes: parts.flatMap((part) => part.notes) };
}

async function compareTable(catalog, table, [base, head], { lasting, failure }) {
  const [before, after] = await Promise.all([loadColumn(table, base), loadSide(catalog, table, head)]);
  const pairs = after
    .map((side) => {
      const verdicts = lasting.get(`${table.number} ${side.series.slot}`);
      // Changes both ways say nothing of the two ends.
      return {
        ...side,
        before: before(side.series.slot),
        after: side.point,
        lasting: verdicts?.size === 1 && [...verdicts][0],
      };
    })
    .filter(counts);
  const [was, is] = [base, head].map((commit) => hardwareAt(table, table.columnOf.get(commit.index)));
  const hardwareDiffers = Boolean(was && is && was !== is);
  const stop = columnsUpTo(catalog, table, [base, head]);
  const runner = await judge(pairs, { hardwareDiffers, failure, noiseOf: (pair) => loadNoise(pair, stop) });
  const moved = changeText(Math.exp(runner), runner > 0 ? "regression" : "improvement", "s");
  const notes = [
    hardwareDiffers && `${table.label}: the hardware differs, from ${was} to ${is}.`,
    Math.abs(runner) > NOTABLE_RUNNER &&
      `${table.label}: the whole run was about ${moved}, which may be the runner. Verdicts allow for it.`,
  ];
  return { pairs, notes: notes.filter(Boolean) };
}

export async function compareTables(catalog, baseTable, headTable, commit) {
  const keyOf = ({ series }) =>
    JSON.stringify([series.benchmark, series.params.toSorted(), series.metric, series.unit]);
  const sides = await Promise.all([baseTable, headTable].map((table) => loadSide(catalog, table, commit)));
  const [bases, heads] = sides.map((side) => new Map(side.map((one) => [keyOf(one), one])));
  const pairs = [...new Map([...bases, ...heads])].map(([key, side]) => {
    const both = [bases.get(key), heads.get(key)];
    const [before, after] = both.map((one) => one?.point ?? NO_POINT);
    return { ...side, both, alert: true, before, after };
  });
  const stops = [baseTable, headTable].map((table) => columnsUpTo(catalog, table, [commit]));
  const noiseOf = async ({ both }) => {
    const noises = await Promise.all(both.map((side, at) => loadNoise(side, stops[at])));
    return noises.includes(null) ? null : Math.max(...noises);
  };
  const measured = pairs.filter(counts);
  await judge(measured, { acrossTables: true, noiseOf });
  return { pairs: measured, notes: [] };
}
