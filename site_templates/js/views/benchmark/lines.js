// From the selected series to panels of lines, with their points loaded.
import { loadPoints } from "../../chart/history.js";
import { styleOf } from "../../chart/plot.js";
import { joined } from "../../format.js";
import { state } from "../../state.js";
import { labelFor, partition, varying } from "./selection.js";

// As many as there are colours and dashes.
const MOST_LINES = 30;
const MOST_PANELS = 24;
const CROWDED = 12;
const MOST_UNASKED_PANELS = 6;

/** What the state splits by. Where it does not say, a crowded chart is split by what makes the fewest panels. */
export function splitOf(shown, dimensions, along) {
  const others = dimensions.filter((dimension) => dimension !== along);
  const able = others.filter(({ key }) => key !== "metric");
  if (state().has("split")) return able.find(({ key }) => key === state().get("split"));
  const metrics = partition(shown, dimensions.slice(0, 1));
  if (metrics.every(({ members }) => partition(members, others).length <= CROWDED)) return undefined;
  // Among equals, what parts far-apart lines; else the last, as machines and environments come after params.
  return varying(shown, able)
    .map((dimension) => ({ dimension, groups: partition(shown, [dimension]) }))
    .filter(({ groups }) => groups.length <= MOST_UNASKED_PANELS)
    .reverse()
    .sort((a, b) => a.groups.length - b.groups.length || decades(a.groups) - decades(b.groups))[0]?.dimension;
}

/** The whole powers of ten between the lowest and the highest line of the worst panel. */
function decades(groups) {
  const span = ({ members }) => {
    const values = members.map(({ levels }) => levels.at(-1)?.[2]).filter((value) => value > 0);
    return values.length && Math.floor(Math.log10(Math.max(...values) / Math.min(...values)));
  };
  return Math.max(...groups.map(span));
}

/** One panel for each metric, and for each value of the dimension that splits. */
export async function loadPanels(catalog, shown, dimensions, { along, commit, split }) {
  const splitting = dimensions.filter((dimension) => dimension.key === "metric" || dimension === split);
  const others = dimensions.filter((dimension) => !splitting.includes(dimension) && dimension !== along);
  const telling = varying(shown, others);
  const groups = partition(shown, splitting);
  const labels = [...new Set(shown.map((series) => labelFor(series, telling)))];
  const aside = commit?.place === "side" ? commit : undefined;
  const panels = groups.slice(0, MOST_PANELS).map(async ({ label: title, members }) => {
    const sets = along
      ? partition(members, others).map((group) => group.members)
      : members.map((series) => [series]);
    const lines = sets.slice(0, MOST_LINES).map(async (set, number) => {
      const label = labelFor(set[0], telling);
      // A series has one colour in every panel, while there are colours enough.
      const style = styleOf(labels.length <= 10 ? labels.indexOf(label) : number);
      const line = {
        number,
        ...style,
        label:
          label ||
          joined(
            labelFor(
              set[0],
              others.filter(({ key }) => key.startsWith("p.")),
            ),
            set[0].table.label,
          ),
      };
      const points = await Promise.all(set.map((series) => loadPoints(catalog, series, aside)));
      return along
        ? { ...line, members: set, points: pointsAt(set, points, commit) }
        : { ...line, series: set[0], points: points[0] };
    });
    return {
      title,
      lines: await Promise.all(lines),
      left: sets.length - lines.length,
      isScaling: Boolean(along),
    };
  });
  return { panels: await Promise.all(panels), left: groups.length - panels.length };
}

/** Each series' point at a commit; without one, its newest. */
function pointsAt(set, points, commit) {
  return set.flatMap((series, at) => {
    const point = commit ? points[at].find((one) => one.commit === commit) : points[at].at(-1);
    return point ? [{ ...point, series }] : [];
  });
}
