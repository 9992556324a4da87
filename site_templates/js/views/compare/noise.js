// How far two runs of a series may differ by chance, going by the runs before them.
import { loadRow, OK } from "../../data/tiles.js";

// As many commits as the command looks back.
const WINDOW = 100;
const LEAST_STEPS = 2;
// Standard deviations, and more of them while there are few steps to estimate one from.
const SIGMAS = 5;
const DOUBT = 8;
const SPIKE_MARGIN = 1.5;
// The base is held against so many runs before it.
const RECENT = 5;

export function median(numbers) {
  const sorted = Float64Array.from(numbers).sort();
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

/** As a log ratio, from the columns before `stop`; null where they are too few. */
export async function loadNoise({ table, series, sensitivity, runner }, stop) {
  const start = Math.max(stop - WINDOW, 0);
  const points = await loadRow(table, series.slot, start, stop);
  const effect = sensitivity * (series.better === "lower" ? 1 : -1);
  const levels = points.flatMap(({ status, value, epoch }, at) =>
    status === OK
      ? [{ epoch, level: Math.log(Math.abs(value) || Number.MIN_VALUE) - effect * (runner[start + at] ?? 0) }]
      : [],
  );
  const steps = levels.flatMap(({ epoch, level }, at) =>
    levels[at - 1]?.epoch === epoch ? [level - levels[at - 1].level] : [],
  );
  if (steps.length < LEAST_STEPS) return null;
  const scatter = 1.48 * median(steps.map(Math.abs)) * SIGMAS * Math.hypot(1, DOUBT / steps.length);
  // The part of a step that one of the next two runs took back.
  const spikes = steps.map((step, at) => {
    const [then = 0, later = 0] = steps.slice(at + 1, at + 3).map((next) => -Math.sign(step) * next);
    return Math.min(Math.abs(step), Math.max(then, then + later));
  });
  const recent = levels.slice(-RECENT - 1).map(({ level }) => level);
  return Math.max(scatter, SPIKE_MARGIN * Math.max(...spikes)) + Math.abs(recent.pop() - median(recent));
}
