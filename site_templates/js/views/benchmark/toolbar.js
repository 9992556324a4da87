// The filters of a benchmark, and how it is charted.
import { choice, toggle } from "../../controls.js";
import { el } from "../../dom.js";
import { counted, whole } from "../../format.js";
import { state, update } from "../../state.js";
import { chosenValues } from "./selection.js";

const SCALES = [
  ["", "Auto"],
  ["linear", "Linear"],
  ["zero", "From zero"],
  ["log", "Log"],
];

const RANGES = [30, 100, 300, 1000];

const cleared = (dimensions) => Object.fromEntries(dimensions.map(({ key }) => [key, ""]));
const button = (text, changes, key = text) =>
  el("button.link-button", { type: "button", "data-key": key, onclick: () => update(changes) }, text);
const flag = (label, key, title) =>
  toggle(label, state().has(key), () => update({ [key]: !state().has(key) && "show" }), title);

export function filters(dimensions, { ended, isFiltered }, total) {
  // A link to one series also sets keys that have no menu: they must not outlast a change of the others.
  const unseen = cleared(dimensions.filter(({ offered }) => !offered));
  return [
    dimensions.filter(({ offered }) => offered).map((dimension) => menu(dimension, unseen)),
    ended > 0 &&
      flag(
        `Include ${counted(ended, "ended series", "ended series")}`,
        "ended",
        "Series that are no longer measured",
      ),
    isFiltered && button(`Show all ${total} series`, { ...cleared(dimensions) }, "all"),
  ];
}

function menu(dimension, unseen) {
  const { key, name, values, labelOf } = dimension;
  const chosen = chosenValues(dimension);
  const isOn = (value) => !chosen.length || chosen.includes(value);
  const item = (value) => {
    const others = values.filter((other) => isOn(other) !== (other === value));
    const onchange = () => update({ ...unseen, [key]: others.length < values.length && others });
    const box = el("input", {
      type: "checkbox",
      checked: isOn(value),
      "data-key": `${key}=${value}`,
      onchange,
    });
    return el(
      "div",
      el("label", { title: value }, box, labelOf(value)),
      button("only", { ...unseen, [key]: [value] }, `only ${key}=${value}`),
    );
  };
  const summary =
    chosen.length === 1 ? labelOf(chosen[0]) : chosen.length ? `${chosen.length} of ${values.length}` : "all";
  return el(
    `details.menu.${chosen.length ? "filtering" : ""}`,
    { "data-key": `menu ${key}` },
    el("summary", { "data-key": `summary ${key}` }, el("span", name), el("b", summary)),
    el("div.menu-body", { "data-key": `list ${key}` }, values.map(item)),
  );
}

/** `split` is the dimension in use, and `commits` how many the shown series have. */
export function options(dimensions, { split, along, commits, hasOutliers }) {
  const offered = dimensions.filter(({ offered: is, key }) => is && key !== "metric");
  const named = (list) => list.map(({ key, name }) => [key, name]);
  const isZoomed = state().has("from") || state().has("to");
  const ranges = RANGES.filter((count) => count < commits).map((count) => [
    String(count),
    `Last ${whole(count)}`,
  ]);
  return [
    hasOutliers && flag("Fit outliers", "outliers", "Triangles stand for points beyond the chart"),
    !along &&
      isZoomed &&
      toggle(`Show all ${whole(commits)} commits`, false, () => update({ from: "", to: "", last: "" })),
    !along && !isZoomed && ranges.length > 0 && choice("Commits", "last", [["", "All"], ...ranges]),
    offered.length > 0 &&
      choice("Split", "split", [["none", "None"], ...named(offered)], split?.key ?? "none"),
    choice("X", "x", [
      ["", "Commit order"],
      ["date", "Date"],
      ...named(offered.filter(({ key }) => key.startsWith("p."))),
    ]),
    choice("Y", "scale", SCALES),
  ];
}
