// A cautious form of `benchpages compare`. Either may be inconclusive where the other decides, but where both
// decide they agree.
import { ABSENT, FAILED, OK } from "../../data/tiles.js";
import { median } from "./noise.js";

// A log ratio that is believed where nothing is known of the noise, or where the hardware differs.
const BLIND_MARGIN = 0.5;
const STANDARD_ERRORS = 5;
// The runner is estimated from series that show at least this share of its effect, if there are so many.
const LEAST_SENSITIVITY = 0.3;
const LEAST_WITNESSES = 5;
// The share of the runner's effect that its correction may miss.
const CORRECTION_ERROR = 0.5;
const DIVIDED = 0.15;
// Values come with seven digits, so a difference this close to the threshold could be on either side of it.
const ROUNDING = 1e-6;

/** The log ratio, where more is worse; infinite from, to or across zero. */
function worsening({ before, after, series }) {
  if (before.value === after.value) return 0;
  const size = before.value * after.value > 0 ? Math.abs(Math.log(after.value / before.value)) : Infinity;
  return after.value > before.value === (series.better === "lower") ? size : -size;
}

function byStatus({ before, after }, { acrossTables, failure }) {
  if (after.status === FAILED) return { verdict: before.status === FAILED ? "unchanged" : "failed" };
  if (failure && before.status === OK && after.status === ABSENT)
    return { verdict: "failed", reason: "the run failed" };
  if (after.status !== OK) return { verdict: "removed" };
  if (before.status !== OK) return { verdict: before.status === FAILED ? "fixed" : "added" };
  if (before.epoch === after.epoch || acrossTables) return null;
  return { verdict: "inconclusive", reason: "a break lies between" };
}

function runnerOf(pairs) {
  const witnesses = pairs.filter(
    ({ worse, sensitivity }) => Number.isFinite(worse) && sensitivity >= LEAST_SENSITIVITY,
  );
  if (witnesses.length < LEAST_WITNESSES) return { effect: 0, fastest: 0, scatter: 0, known: false };
  const effects = Float64Array.from(witnesses, ({ worse, sensitivity }) => worse / sensitivity).sort();
  const effect = median(effects);
  const scatter =
    1.48 * median(witnesses.map(({ worse, sensitivity }) => Math.abs(worse - sensitivity * effect)));
  return { effect, fastest: effects[effects.length >> 3], scatter, known: true };
}

async function byValue(pair, runner, { hardwareDiffers, noiseOf }) {
  const { before, after, worse, sensitivity } = pair;
  const threshold = Math.log1p(pair.threshold);
  const shared = sensitivity * runner.effect;
  const own = worse - shared;
  const unsure = (reason, limit) => ({ verdict: "inconclusive", reason, limit });
  if (Math.abs(worse) <= threshold + ROUNDING) {
    const isUnder = worse === 0 || Math.abs(worse) < threshold - ROUNDING;
    // Where the suite is divided, the runner may be what its faster part shows.
    const mayBeHidden =
      own - CORRECTION_ERROR * Math.min(shared, 0) > threshold ||
      worse - sensitivity * runner.fastest > Math.max(threshold, DIVIDED);
    return isUnder && !mayBeHidden ? { verdict: "unchanged" } : unsure("the runner may hide a change");
  }
  if (!pair.alert) return unsure("alerts are off");
  const exposed = hardwareDiffers && sensitivity > 0;
  if (exposed && !runner.known) return unsure("the hardware differs");
  if (own * Math.sign(worse) <= threshold)
    return unsure(exposed ? "the hardware differs" : "the whole run moved alike");
  const noise = await noiseOf(pair);
  const error = Math.hypot(before.error / before.value || 0, after.error / after.value || 0);
  const chance = Math.max(
    noise ?? BLIND_MARGIN,
    STANDARD_ERRORS * Math.max(error, sensitivity && runner.scatter),
    exposed ? BLIND_MARGIN : 0,
  );
  const limit = Math.hypot(chance, CORRECTION_ERROR * shared);
  if (Math.min(Math.abs(own), Math.abs(worse)) <= limit)
    return noise === null ? unsure("its noise is not known yet") : unsure("", limit);
  return { verdict: worse > 0 ? "regression" : "improvement", limit: noise === null ? undefined : limit };
}

/**
 * Gives each pair of one table a verdict, and returns the runner's effect as a log ratio.
 * Between two tables the difference of the machines is the question, so nothing is put down to the runner.
 */
export async function judge(pairs, question) {
  const measured = [];
  for (const pair of pairs) {
    Object.assign(pair, byStatus(pair, question));
    if (!pair.verdict) measured.push(Object.assign(pair, { worse: worsening(pair) }));
  }
  const runner = runnerOf(question.acrossTables ? [] : measured);
  await Promise.all(measured.map(async (pair) => Object.assign(pair, await byValue(pair, runner, question))));
  return runner.effect;
}
