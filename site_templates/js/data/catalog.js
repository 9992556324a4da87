// What `benchpages/site/data/catalog.py` writes: tables, commits, series and runs.
import { site } from "../site.js";
import { load, memoized } from "./load.js";

// A shorter start of a hash is more likely a slip than a commit.
const SHORTEST_HASH = 4;

/** `commits` are the measured ones: the first `drawn` are charted, and the rest are side commits. */
export const loadCatalog = memoized(async () => {
  const index = await load(site.index);
  const commits = (await Promise.all(index.commits.map(load))).flatMap(commitsOf);
  commits.forEach((commit, at) => (commit.index = at));
  return { ...index, commits, tables: index.tables.map(tableOf) };
});

function commitsOf([shas, dates, subjects, tags, places, positions]) {
  return shas.map((sha, at) => ({
    sha,
    date: dates[at],
    subject: subjects[at],
    tags: tags[at],
    place: places[at],
    position: positions[at],
  }));
}

function tableOf(table, number) {
  let index = 0;
  const commits = table.commitSteps.map((step) => (index += step));
  return { ...table, number, commits, columnOf: new Map(commits.map((commit, column) => [commit, column])) };
}

export const hardwareAt = (table, column) => table.hardware.findLast(([first]) => first <= column)?.[1] ?? "";

/** By a tag, or by the start of a hash that only one commit has. */
export function findCommit({ commits }, revision) {
  if (!revision) return undefined;
  const start = revision.toLowerCase();
  const found = start.length < SHORTEST_HASH ? [] : commits.filter(({ sha }) => sha.startsWith(start));
  return commits.find(({ tags }) => tags.includes(revision)) ?? (found.length === 1 ? found[0] : undefined);
}

/** The measured commit of the line before this one, or the one that it forks from; with `table`, on that. */
export function previousCommit({ commits }, commit, table) {
  const last = commit.place === "line" ? commit.position - 1 : commit.position;
  const fits = (other) => other.place === "line" && (commit.position < 0 || other.position <= last);
  return commits.findLast((other) => fits(other) && (!table || table.columnOf.has(other.index)));
}

export async function loadBenchmark(catalog, name) {
  const entries = await load(catalog.benchmarks[crc32(name) % catalog.benchmarks.length]);
  return entries.find((entry) => entry.name === name);
}

function crc32(text) {
  let sum = -1;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

/** Every series of a table, by slot. */
export async function loadSeries(table) {
  const rows = await load(table.series);
  return rows.map(([benchmark, params, metric, unit, better], slot) => ({
    benchmark,
    params,
    metric,
    unit,
    better,
    slot,
  }));
}

export async function loadRuns(catalog, commit) {
  const [first, path] = catalog.runs.findLast(([start]) => start <= commit.index);
  return (await load(path))[commit.index - first];
}
