// The rules that accept the open regressions shown, the commands that write them, and how far they reach.
import { copyable } from "../../controls.js";
import { el } from "../../dom.js";
import { counted } from "../../format.js";

const isOpen = ({ kind }) => kind === "open" || kind === "ended";
export const isAcceptable = (event) => event.changes.some(isOpen);

export function acceptance(events) {
  const parts = events.map(({ changes, acceptance: { command, rules } }) => {
    const names = new Set(changes.filter(isOpen).map(({ benchmark }) => benchmark));
    return { command, rules: rules.filter(({ benchmark }) => names.has(benchmark)) };
  });
  const rules = parts.flatMap((part) => part.rules);
  const shown = events.flatMap(({ changes }) => changes.filter(isOpen)).length;
  const others = new Set(rules.flatMap(({ reach }) => reach)).size - shown;
  const reach = others
    ? `This accepts ${counted(shown + others, "series", "series")}: the ${shown} here, and ${others} more of the same benchmarks that are filtered out or no longer measured.`
    : `This accepts the ${counted(shown, "series", "series")} here, and no other.`;
  const commands = parts.map((part) => [part.command, ...part.rules.map(({ option }) => option)].join(" "));
  return el(
    "div.padded",
    el("p", reach),
    el("p.muted", "Add this to ", el("code", "benchpages.toml"), ":"),
    copyable(rules.map(({ rule }) => rule).join("\n")),
    el("p.muted", "Or run this, which writes the same:"),
    copyable(commands.join("\n")),
  );
}
