// What tells a benchmark's series apart, and which of them the state selects.
import { groupBy } from "../../dom.js";
import { isUnnamed, joined, paramValue } from "../../format.js";
import { state } from "../../state.js";

const natural = new Intl.Collator("en", { numeric: true });

/** Each series gets its table, an id, and `values`: by the key that a filter has in the URL. */
export function seriesOf(catalog, entry) {
  return entry.series.map((series) => {
    const table = catalog.tables[series.table];
    const values = new Map([
      ["metric", series.metric],
      ...series.params.map(([key, value]) => [`p.${key}`, value]),
      ["machine", table.machine],
      ...table.env.map(([key, value]) => [`e.${key}`, value]),
    ]);
    return { ...series, benchmark: entry.name, table, values, id: `${table.key}.${series.slot}` };
  });
}

export const valueAt = (series, key) => series.values.get(key) ?? "";
const signature = (series, keys) => JSON.stringify(keys.map((key) => valueAt(series, key)));
const distinct = (series, keys) => new Set(series.map((one) => signature(one, keys))).size;

/** asv's `env_name` mostly repeats the other keys. */
const isIdle = (key, keys, series) =>
  key === "e.env_name" &&
  distinct(
    series,
    keys.filter((other) => other !== key),
  ) === distinct(series, keys);

/** Every key, the metric first. `offered` is false where it tells no series from another. */
export function dimensionsOf(series) {
  const rank = (key) => ["metric", "p.", "machine", "e."].findIndex((start) => key.startsWith(start));
  const keys = [...new Set(series.flatMap((one) => [...one.values.keys()]))].sort(
    (a, b) => rank(a) - rank(b),
  );

  return keys.map((key) => {
    const values = [...new Set(series.map((one) => valueAt(one, key)))].sort(
      (a, b) => (b === "time") - (a === "time") || a - b || natural.compare(a, b),
    );
    const name = key.replace(/^[pe]\./, "");
    const labelOf = labeller(values);
    const bare = key === name || isUnnamed(name);
    const describe = (value) =>
      bare ? labelOf(value) : `${name}${key.startsWith("p.") ? "=" : " "}${labelOf(value)}`;
    return { key, name, values, labelOf, describe, offered: values.length > 1 && !isIdle(key, keys, series) };
  });
}

/** Short labels, unless two values would then look alike. */
function labeller(values) {
  const short = (value) => paramValue(value).replace(/^…\//, "");
  const isClear = new Set(values.map(short)).size === values.length;
  return (value) => (isClear ? short(value) : value) || "(none)";
}

/** The values that the state asks for. Those that no series has are ignored, so that an old link still shows a chart. */
export function chosenValues({ key, values }) {
  return state()
    .getAll(key)
    .filter((value) => values.includes(value));
}

/** Series that have ended are left out, unless they are asked for. */
export function select(series, dimensions) {
  const filters = dimensions
    .map((dimension) => [dimension.key, chosenValues(dimension)])
    .filter(([, values]) => values.length);
  const matching = series.filter((one) =>
    filters.every(([key, values]) => values.includes(valueAt(one, key))),
  );
  const live = matching.filter((one) => one.live);
  const isNamed = (one) =>
    filters.some(([key]) => !live.some((other) => valueAt(other, key) === valueAt(one, key)));
  const usual = live.length ? matching.filter((one) => one.live || isNamed(one)) : matching;
  const order = (a, b) =>
    dimensions.reduce(
      (found, { key, values }) => found || values.indexOf(valueAt(a, key)) - values.indexOf(valueAt(b, key)),
      0,
    );
  return {
    shown: (state().has("ended") ? matching : usual).sort((a, b) => b.live - a.live || order(a, b)),
    ended: matching.length - usual.length,
    isFiltered: matching.length < series.length,
  };
}

/** Groups of series that agree on some dimensions, each with a label. */
export function partition(series, dimensions) {
  const keys = dimensions.map(({ key }) => key);
  return [...groupBy(series, (one) => signature(one, keys) + one.unit).values()].map((members) => ({
    members,
    label: labelFor(members[0], dimensions),
  }));
}

export const labelFor = (series, dimensions) =>
  joined(dimensions.map(({ key, describe }) => series.values.has(key) && describe(valueAt(series, key))));

/** The dimensions that tell these series apart. */
export function varying(series, dimensions) {
  const keys = dimensions.map(({ key }) => key);
  return dimensions.filter(
    ({ key, offered }) => offered && distinct(series, [key]) > 1 && !isIdle(key, keys, series),
  );
}
