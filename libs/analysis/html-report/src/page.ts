import { markup, type Content, type Markup } from './markup';

const STYLE = markup`
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2127; --faint: #5c6672; --line: #d9dee4; --well: #f1f3f6;
  --accent: #2563c9; --good: #19763f; --bad: #c0322b; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #15181c; --ink: #e5e9ee; --faint: #9aa5b1; --line: #343b44; --well: #22272e;
    --accent: #75a7f7; --good: #5cc98a; --bad: #f58a82; }
}
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem; background: var(--paper); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin-bottom: .5rem; font-size: 1.6rem; }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem; }
.faint { color: var(--faint); }
.good { color: var(--good); }
.bad { color: var(--bad); }
.figures { display: flex; flex-wrap: wrap; gap: .75rem; margin: 1rem 0; }
.figures div { padding: .6rem 1rem; border-radius: 6px; background: var(--well); }
.figures dt { color: var(--faint); font-size: .85rem; }
.figures dd { margin: 0; font-size: 1.35rem; font-weight: 600; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { color: var(--faint); font-weight: 500; }
`;

export interface Page {
  title: string;
  /** More CSS. The shared colours are --paper, --ink, --faint, --line, --well, --accent, --good and --bad. */
  style?: Markup;
  body: Content;
}

/** One file that follows the reader's light or dark setting. It may load nothing and run no script. */
export function page({ title, style, body }: Page): string {
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}${style}</style>
<h1>${title}</h1>
${body}
</html>
`.source;
}
