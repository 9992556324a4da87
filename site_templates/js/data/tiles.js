// Reads the points that `benchpages/site/data/tiles.py` writes.
import { load, memoized } from "./load.js";

export const ABSENT = 0;
export const OK = 1;
export const FAILED = 2;
export const SKIPPED = 3;
export const NO_POINT = { status: ABSENT, value: NaN, low: NaN, high: NaN, epoch: 0 };

const SHARE_STEPS = 12;
const SMALLEST_SHARE_EXPONENT = -16;
const SHARES = Array.from({ length: 256 }, (_, code) =>
  code > 1 ? 2 ** ((code - 1) / SHARE_STEPS + SMALLEST_SHARE_EXPONENT) : [NaN, 0][code],
);

function decode(text, Type = Uint8Array) {
  const binary = atob(text ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Type(bytes.buffer);
}

/** A function from a row and column of the tile to its point. */
const loadTile = memoized(async (path) => {
  const tile = await load(path);
  const values = decode(tile.values, tile.width === 8 ? Float64Array : Float32Array);
  const epochs = decode(tile.epochs, Uint16Array);
  const [statuses, below, above] = [tile.status, tile.below, tile.above].map((text) => decode(text));
  return (row, column) => {
    if (row >= tile.rows) return NO_POINT;
    const at = column * tile.rows + row;
    const status = (statuses[at] ?? 0) ^ OK;
    const value = status === OK ? values[at] : NaN;
    const part = (codes) => Math.abs(value) * SHARES[codes[at] ?? 0];
    const [low, high] = [value - part(below), value + part(above)];
    return { status, value, low, high, epoch: epochs[at] ?? 0, exact: tile.width === 8 };
  };
});

function tileAt(table, block, slot) {
  const group = Math.floor(slot / table.tileRows);
  return loadTile(`data/${table.key}/${block.name}/${block.hashes[group]}-${block.name}-${group}.js`);
}

/** One series' points, from column `start` up to `stop`. */
export async function loadRow(table, slot, start = 0, stop = table.drawn) {
  const blocks = table.blocks.filter((block) => block.start < stop && block.stop > start);
  const tiles = await Promise.all(blocks.map((block) => tileAt(table, block, slot)));
  return blocks.flatMap((block, at) => {
    const first = Math.max(start, block.start);
    const length = Math.min(stop, block.stop) - first;
    return Array.from({ length }, (_, step) => tiles[at](slot % table.tileRows, first + step - block.start));
  });
}

/** A function from a slot to its point at one commit, which the table need not have measured. */
export async function loadColumn(table, commit) {
  const column = table.columnOf.get(commit.index);
  if (column === undefined) return () => NO_POINT;
  const block = table.blocks.find(({ stop }) => column < stop);
  const tiles = await Promise.all(
    block.hashes.map((_, group) => tileAt(table, block, group * table.tileRows)),
  );
  return (slot) => tiles[Math.floor(slot / table.tileRows)](slot % table.tileRows, column - block.start);
}
