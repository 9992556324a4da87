// A series run by run, each at the time when it was measured.
import { loadRuns } from "../data/catalog.js";
import { load, memoized } from "../data/load.js";
import { FAILED, OK } from "../data/tiles.js";

const loadRepeats = memoized(
  async (path) => new Map((await load(path)).map(([name, ...rest]) => [name, rest])),
);

/** A point whose runs' own values are not on the site, and a ratio, stay whole: at the time of their first run. */
export async function byRun(catalog, { table, slot, ratioOf }, points) {
  const split = async (point) => {
    const runs = (await loadRuns(catalog, point.commit)).filter((run) => run.table === table.number);
    const timeOf = ({ measuredAt }) => measuredAt ?? point.commit.date;
    const repeats = runs[0].repeats && !ratioOf ? await loadRepeats(runs[0].repeats) : new Map();
    const own = runs.flatMap((run) => {
      const [slots = [], values, failed = []] = repeats.get(run.name) ?? [];
      const value = values?.[slots.indexOf(slot)] ?? NaN;
      const status = Number.isNaN(value) ? failed.includes(slot) && FAILED : OK;
      return status ? [{ ...point, status, value, low: NaN, high: NaN, run, time: timeOf(run) }] : [];
    });
    return own.length ? own : [{ ...point, time: timeOf(runs[0]) }];
  };
  return (await Promise.all(points.map(split))).flat();
}

/** A commit stands at its first run that is charted; one with none, where the next commit does. */
export function runPlacer({ commits }, lines) {
  const times = commits.map(() => Infinity);
  for (const { commit, time } of lines.flatMap(({ points }) => points))
    times[commit.index] = Math.min(times[commit.index], time * 1000);
  let next = times.findLast(Number.isFinite);
  for (let at = times.length - 1; at >= 0; at--)
    next = times[at] = Number.isFinite(times[at]) ? times[at] : next;
  return ({ index }) => times[index];
}

/** Whether a change is marked at this point: at its commit's first, unless the code did not change. */
export function beginsAt({ at, idle }, { commit, time, previous }) {
  if (at !== commit.index) return false;
  if (time === undefined) return true;
  return idle ? time >= idle[1] && !(previous?.time >= idle[1]) : previous?.commit !== commit;
}
