// The selected series' points as a CSV file.
import { loadPoints } from "../../chart/points.js";
import { OK } from "../../data/tiles.js";
import { el } from "../../dom.js";
import { storedUnit } from "../../format.js";

const COLUMNS = "commit date benchmark params metric machine env value unit better status".split(" ");
const STATUSES = ["absent", "ok", "failed", "skipped"];

/** A spreadsheet would run text that starts like a formula. */
function cell(value) {
  if (typeof value === "number") return String(value);
  const text = /^[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

async function rowsOf(catalog, series) {
  const { benchmark, metric, table, unit, better } = series;
  const [params, env] = [series.params, table.env].map((pairs) => JSON.stringify(Object.fromEntries(pairs)));
  return (await loadPoints(catalog, series)).map(({ commit, status, value, exact }) => {
    const figure =
      status !== OK ? "" : exact || Number.isInteger(value) ? value : Number(value.toPrecision(7));
    const date = new Date(commit.date * 1000).toJSON()?.replace(".000", "") ?? "";
    return [
      commit.sha,
      date,
      benchmark,
      params,
      metric,
      table.machine,
      env,
      figure,
      storedUnit(unit),
      better,
      STATUSES[status],
    ];
  });
}

export async function downloadCsv(catalog, selected) {
  const rows = [COLUMNS, ...(await Promise.all(selected.map((series) => rowsOf(catalog, series)))).flat()];
  const file = new Blob(
    rows.map((row) => `${row.map(cell).join(",")}\r\n`),
    { type: "text/csv" },
  );
  const name = selected[0].benchmark
    .replace(/[^\p{L}\p{N}_.-]+/gu, "-")
    .replace(/^[.-]+/, "")
    .slice(0, 100);
  el("a", { href: URL.createObjectURL(file), download: `${name || "benchmark"}.csv` }).click();
}
