import { markup, type Content, type Markup } from './markup';

/** A row of headline figures, each under its label. */
export function figures(labelled: Record<string, Content>): Markup {
  const tiles = Object.entries(labelled).map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`);
  return markup`<dl class="figures">${tiles}</dl>`;
}

/** `columns` holds each heading, and how to fill its cell. */
export function htmlTable<Item>(columns: Record<string, (item: Item) => Content>, items: readonly Item[]): Markup {
  const headings = Object.keys(columns).map((heading) => markup`<th>${heading}</th>`);
  const cells = (item: Item): Markup[] => Object.values(columns).map((cellOf) => markup`<td>${cellOf(item)}</td>`);
  const rows = items.map((item) => markup`<tr>${cells(item)}</tr>\n`);
  return markup`<div class="table"><table><tr>${headings}</tr>\n${rows}</table></div>`;
}
