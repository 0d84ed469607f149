import { formatCount } from "../numbers.js";
import type { Detail } from "../types.js";
import { type Content, html } from "./markup.js";

const [WIDTH, HEIGHT] = [940, 250];
const PLOT = { left: 76, right: WIDTH - 8, top: 10, bottom: HEIGHT - 26 };
const MAX_POINTS = 900;
const GRID_LINES = 4;

/** The least of 1, 2, 2.5 or 5 times a power of ten that reaches `value`. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(10, value)));
  return ([1, 2, 2.5, 5].find((factor) => factor * power >= value) ?? 10) * power;
}

/** The context's size over the conversation, as two areas. */
export function timelineChart(timeline: Detail["timeline"], afterName: string): Content {
  const last = timeline.at(-1);
  if (!last) return undefined;
  const highest = Math.max(last[1], last[2], 1);
  const interval = roundUp(highest / GRID_LINES);
  const top = Math.ceil(highest / interval) * interval;
  const x = (index: number): string => (PLOT.left + ((PLOT.right - PLOT.left) * index) / timeline.length).toFixed(1);
  const y = (tokens: number): string => (PLOT.bottom - ((PLOT.bottom - PLOT.top) * tokens) / top).toFixed(1);
  const stride = Math.ceil(timeline.length / MAX_POINTS);

  const area = (column: 1 | 2, name: string): Content => {
    const steps = timeline.flatMap((point, index) =>
      (timeline.length - 1 - index) % stride === 0 ? [`V${y(point[column])}H${x(index + 1)}`] : [],
    );
    return html`<path class="${name}" d="M${x(0)} ${y(0)}${steps}V${y(0)}Z"/>`;
  };
  const grid = Array.from({ length: top / interval + 1 }, (_, step) => step * interval).map(
    (tokens) =>
      html`<line x1="${PLOT.left}" x2="${PLOT.right}" y1="${y(tokens)}" y2="${y(tokens)}"/><text x="${PLOT.left - 8}" y="${y(tokens)}" dy="4" text-anchor="end">${formatCount(tokens)}</text>`,
  );
  const ticks = (["start", "middle", "end"] as const).map((anchor, step) => {
    const index = Math.round((step * timeline.length) / 2);
    return html`<text x="${x(index)}" y="${HEIGHT - 6}" text-anchor="${anchor}">line ${timeline[Math.max(0, index - 1)]?.[0]}</text>`;
  });
  const summary = `Context grows to ${formatCount(last[1])} tokens before and ${formatCount(last[2])} ${afterName}`;
  return html`<section><h2>Tokens in the messages, as the conversation grows <small><i class="key before"></i>before<i class="key after"></i>${afterName}</small></h2>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${summary}">${grid}${area(1, "before")}${area(2, "after")}${ticks}</svg></section>\n`;
}

/** The kept share drawn over the whole, both as parts of `most`. */
export function bars(whole: number, kept: number, most: number): Content {
  const width = (value: number): string => `width:${((100 * value) / Math.max(1, most)).toFixed(1)}%`;
  return html`<div class="bars"><i class="before" style="${width(whole)}"></i><i class="after" style="${width(kept)}"></i></div>`;
}
