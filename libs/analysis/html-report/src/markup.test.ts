import { expect, it } from 'vitest';
import { markup } from './markup';
import { page } from './page';

it('keeps values as text, in attributes and in nested lists too', () => {
  const items = ['<i>', `"'&`].map((name) => markup`<li title="${name}">${name}</li>`);
  expect(markup`<ul>${[items, false, undefined, 0]}</ul>`.source).toBe(
    '<ul><li title="&#60;i&#62;">&#60;i&#62;</li><li title="&#34;&#39;&#38;">&#34;&#39;&#38;</li>0</ul>',
  );
});

it('keeps the title and body of a page as text', () => {
  expect(page({ title: '</title><script>', body: '<script>' })).not.toContain('<script');
});
