export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1b1f24; --muted: #59636e; --line: #dde1e6; --before: #aab4c0; --after: #0b6bcb; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1216; --card: #181d23; --text: #e7ebf0; --muted: #9aa5b1; --line: #2c343d; --before: #5b6775; --after: #58a6ff; }
}
body { margin: 0 auto; max-width: 62rem; padding: 1.5rem 1rem; background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.35rem; overflow-wrap: anywhere; }
h2 { margin: 0 0 .6rem; font-size: 1rem; }
p { margin: .3rem 0; overflow-wrap: anywhere; }
header p, th, small { color: var(--muted); }
section { margin-top: 1rem; padding: 1rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(13rem, 1fr)); column-gap: 1rem; }
.figures b { display: block; font-size: 1.6rem; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--line); }
th { font-weight: 500; font-size: .85rem; }
tbody tr:last-child td { border-bottom: 0; }
.l { text-align: left; overflow-wrap: anywhere; }
.r { text-align: right; white-space: nowrap; }
.bars { position: relative; width: min(22rem, 35vw); height: .8rem; }
.bars i { position: absolute; inset: 0 auto 0 0; border-radius: 2px; }
.key { display: inline-block; width: .7rem; height: .7rem; margin: 0 .35rem 0 1rem; border-radius: 2px; }
.before { background: var(--before); fill: var(--before); }
.after { background: var(--after); fill: var(--after); }
h2 small { font-weight: 400; }
svg { width: 100%; height: auto; }
svg line { stroke: var(--line); }
svg text { fill: var(--muted); font-size: 12px; }
`;
