// Looks verdicts up in what `benchpages/site/views/compare.py` published. Nothing is estimated here.
import { load, memoized } from "../../data/load.js";
import { ABSENT, FAILED, OK } from "../../data/tiles.js";
import { shareText } from "../../ratios.js";

/** What is known of one table's series, with the command's own words. */
export async function loadKnowledge(catalog, table) {
  const paths = [catalog.estimates.words, catalog.estimates.tables[table.number]];
  const [words, known] = await Promise.all(paths.map(load));
  const slotsOf = memoized((slots) => new Set(slots));
  return { ...known, words, doubts: new Map(words.doubts), has: (slots, slot) => slotsOf(slots).has(slot) };
}

/** Of a pair that lacks a value on a side. `failure` is why the head's run failed, if it did. Null: it is no row. */
export function byStatus({ words }, { before, after }, failure) {
  if (failure && before.status === OK && after.status === ABSENT)
    return { verdict: "failed", reason: failure };
  const found = words.outcomes.find(([was, is]) => was === before.status && is === after.status);
  return found
    ? { verdict: found[2], reason: found[3], stillFails: before.status === FAILED && after.status === FAILED }
    : null;
}

function estimateAt({ estimates }, slot, column) {
  const [, low, high, tolerance, era, doubt] = estimates[slot].findLast(([first]) => first <= column) ?? [];
  return { low, high, tolerance, era, doubt };
}

/** Of two commits of one table, at these columns. It reads the estimates as `analysis/estimates.py` does. */
export function byEstimates(known, { series, before, after }, columns) {
  if (before.epoch !== after.epoch)
    return {
      verdict: "inconclusive",
      reason: before.unit === after.unit ? "a new version or a break parts the two" : "its unit changed",
      isApart: true,
    };
  const [base, head] = columns.map((column) => estimateAt(known, series.slot, column));
  if (head.low - base.high > base.tolerance) return { verdict: "regression", rise: head.low - base.low };
  if (base.low - head.high > head.tolerance) return { verdict: "improvement" };
  const isSame = Object.keys(base).every((field) => base[field] === head[field]);
  if (base.era !== head.era) return { verdict: "inconclusive", reason: known.words.otherHardware };
  if (!isSame && (head.high - base.low > base.tolerance || base.high - head.low > head.tolerance))
    return {
      verdict: "inconclusive",
      reason: known.doubts.get(head.doubt || base.doubt) ?? known.words.doubts[0][1],
    };
  return {
    verdict: "unchanged",
    margin: known.margin[series.slot],
    noise: known.noise[series.slot],
    reason: exceeds(before, after, known.threshold[series.slot]) && known.words.withinNoise,
  };
}

const exceeds = ({ value: a }, { value: b }, share) =>
  Math.abs(b - a) > share * Math.min(Math.abs(a), Math.abs(b));

/** Of two tables, which no estimate joins: the two values must differ by more than one run of either may vary by. */
export function byMargins(sides, { series, before, after }) {
  const largest = (share) => Math.max(...sides.map(({ known, series: { slot } }) => share(known, slot)));
  const margin = largest((known, slot) => known.margin[slot] ?? known.cautiousMargin[slot]);
  const isKnown = sides.every(({ known, series: { slot } }) => known.margin[slot] !== null);
  if (
    !exceeds(
      before,
      after,
      largest((known, slot) => known.threshold[slot]),
    )
  )
    return { verdict: "unchanged" };
  const reason = isKnown && margin > 0 && `one run may vary by ${shareText(margin)}`;
  if (!exceeds(before, after, margin))
    return { verdict: "inconclusive", reason: reason || "it is too noisy, or has too few runs" };
  const isWorse = after.value > before.value === (series.better === "lower");
  return { verdict: isWorse ? "regression" : "improvement", reason };
}

// As `Standing` in `analysis/budgets.py`; negative under a `min`.
const [NEAR, PAST, EXACTLY_PAST] = [1, 2, 3];

/** `ruling` with its budget applied, as in `analysis/budgets.py`. `judged` is the verdict before any rule. */
export function budgeted(known, pair, judged, ruling, columns) {
  const { series, before, after } = pair;
  const limits = known.limits[series.slot];
  const [was, now] = columns.map(
    (column) => limits?.standings.findLast(([first]) => first <= column)?.[1] ?? 0,
  );
  if (!now) return ruling;
  const [reason, isExact] = [now > 0 ? limits.over : limits.under, Math.abs(now) === EXACTLY_PAST];
  if (was * now > 0 && Math.abs(was) >= PAST) {
    if (!(isExact && (after.value - before.value) * now > 0))
      return { ...ruling, reason: ruling.reason || `${reason}, as the base is` };
  } else if (!isExact && (Math.abs(now) === NEAR || couldBeNoise(pair, judged))) {
    if (was * now > 0 || ruling.verdict === "regression") return ruling;
    return { ...ruling, verdict: "inconclusive", reason: `${reason}, but noise could do that` };
  }
  return { ...ruling, verdict: "regression", reason, accepted: false };
}

const couldBeNoise = ({ before, after }, { verdict, reason, margin, isApart }) =>
  verdict === "inconclusive"
    ? !isApart
    : verdict === "unchanged" && (reason || (margin !== null && !exceeds(before, after, margin)));

/** A verdict once the config's rules have had their say. */
export function ruled(known, { series: { slot }, before, after }, judged, [base, head]) {
  const least = known.limits[slot]?.threshold ?? null;
  if (least !== null && !judged.isApart && Math.abs(after.value - before.value) <= least * (1 + 1e-9))
    return { verdict: "unchanged" };
  const mayBeChange = judged.verdict !== "unchanged" && !judged.isApart;
  if (mayBeChange && known.has(known.muted, slot))
    return { verdict: "inconclusive", reason: known.words.muted };
  const covers = ({ revision, position }) =>
    (position !== null && base.position < position && position <= head.position) ||
    head.tags.includes(revision) ||
    (revision.length >= 4 && head.sha.startsWith(revision.toLowerCase()));
  if (judged.verdict !== "regression") return judged;
  const rules = known.accepts.filter((one) => covers(one) && known.has(one.slots, slot));
  const rule = rules.find(
    ({ upTo, mostRise }) =>
      upTo === null ||
      !exceeds(before, after, upTo) ||
      (known.margin[slot] !== null && judged.rise <= mostRise),
  );
  if (rule) return { ...judged, accepted: true, reason: rule.reason };
  return rules.length ? { ...judged, reason: rules.toSorted((a, b) => b.upTo - a.upTo)[0].exceeded } : judged;
}
