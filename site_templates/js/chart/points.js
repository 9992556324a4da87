// A series' points with their commits; or their ratios to those of a baseline.
import { previousCommit, unitAt } from "../data/catalog.js";
import { ABSENT, loadRow, OK } from "../data/tiles.js";
import { byRun } from "./runs.js";

/**
 * On the line, of the `last` commits if that is given; and at `aside`, a side commit, if it was measured there.
 * A point's `previous` is the value before it that it can be compared with. With `eachRun`, a point is a run.
 */
export async function loadPoints(catalog, series, { eachRun, ...range } = {}) {
  const points = await commitPoints(catalog, series, range);
  return linked(catalog, series, eachRun ? await byRun(catalog, series, points) : points);
}

async function commitPoints(catalog, series, { aside, last }) {
  if (series.ratioOf) {
    const sides = series.ratioOf.map((side) => commitPoints(catalog, side, { aside, last }));
    return divided(...(await Promise.all(sides)));
  }
  const { table, slot } = series;
  const start = last && series.live ? Math.max(table.drawn - last, 0) : 0;
  const from = async (first, stop) =>
    (await loadRow(table, slot, first, stop)).flatMap((point, at) =>
      point.status === ABSENT || unitAt(series, first + at).unit !== series.unit
        ? []
        : [
            {
              ...point,
              commit: catalog.commits[table.commits[first + at]],
              aside: first + at >= table.drawn,
            },
          ],
    );
  const column = table.columnOf.get(aside?.index);
  const parts = [from(start, table.drawn), column === undefined ? [] : from(column, column + 1)];
  return (await Promise.all(parts)).flat();
}

function linked(catalog, { table }, points) {
  let previous;
  for (const point of points) {
    if (point.commit.place !== "line") {
      const fork = previousCommit(catalog, point.commit, [table]);
      const atFork = points.find(({ commit }) => commit === fork);
      point.previous = atFork?.status === OK && atFork.epoch === point.epoch ? atFork : undefined;
    } else if (point.status === OK) {
      point.previous = previous?.epoch === point.epoch ? previous : undefined;
      previous = point;
    }
  }
  return points;
}

function divided(points, baseline) {
  const at = new Map(baseline.map((point) => [point.commit, point]));
  return points.flatMap((point) => {
    if (point.status !== OK) return [point];
    const base = at.get(point.commit);
    const value = point.value / base?.value;
    return Number.isFinite(value)
      ? [{ ...point, value, low: NaN, high: NaN, epoch: point.epoch + base.epoch }]
      : [];
  });
}

/**
 * Each series as its ratio to one of `baselines`: of the same table, metric and unit, the one whose params
 * differ least. A series with none is left out. `benchpages/site/views/board/lines.py` pairs them alike.
 */
export function againstBaseline(shown, baselines) {
  return shown.flatMap((series) => {
    const agrees = ([key, value]) => series.values.get(`p.${key}`) === value;
    const differs = (base) => base.params.filter((pair) => !agrees(pair)).length;
    const alike = baselines.filter((base) =>
      ["table", "metric", "unit"].every((key) => base[key] === series[key]),
    );
    const [base, rival] = alike.sort((a, b) => differs(a) - differs(b));
    if (!base || (rival && differs(rival) === differs(base))) return [];
    return [
      {
        ...series,
        ratioOf: [series, base],
        unit: "×",
        levels: [],
        changes: [],
        noise: null,
        detectable: null,
      },
    ];
  });
}
