/** HTML that is safe to put in a page. Only `markup` makes it, so text cannot pass for it by mistake. */
class Markup {
  constructor(readonly source: string) {}
}
export type { Markup };

/** `false` and `undefined` leave nothing, for parts that are there only at times. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content === false || content === undefined) return '';
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return String(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/**
 * A template of HTML or SVG whose values stay text, between tags and in quoted attributes alike.
 *
 * @example
 * markup`<b>${'a < b'}</b>`.source; // '<b>a &#60; b</b>'
 */
export function markup(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.map((part, index) => part + sourceOf(values[index])).join(''));
}
