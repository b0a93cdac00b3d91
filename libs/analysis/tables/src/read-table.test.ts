import { expect, it } from 'vitest';
import { hasLayout, readTable } from './read-table';

const layout = { columns: { app: ['app', 'name'], peak: ['peak_rss'], note: ['note'] }, required: ['app', 'peak'] };
const read = (text) => readTable({ file: 't.csv', text }, layout);

it.each([
  ['semicolons', 'app;peak_rss\nweb;1\ndb;2'],
  ['tabs', 'app\tnote\tpeak_rss\nweb\t\t1\ndb\t\t2\n'],
  ['a byte-order mark', '\uFEFF"app",peak_rss\nweb,1\ndb,2'],
  ['any line ending', 'app,peak_rss\r\nweb,1\rdb,2\r\n'],
  ['titles', 'sep=,\n"Our app list\napp,,\n\napp,peak_rss\nweb,1\ndb,2'],
  ['blank rows and comments', 'app,peak_rss\n\nweb,1\n,\n  \n# old, unused, gone\ndb,2\n,,,\n'],
  ['other spellings', ' Peak RSS , NAME \n 1 , web\n"2", "db"'],
  ['blank columns', ',app,peak_rss,\n,web,1,\n,db,2,,'],
  ['the header repeated', 'app,peak_rss\nweb,1\napp,peak_rss\ndb,2'],
])('reads the same cells from a table with %s', (_, text) => {
  expect(read(text).rows.map(({ cells }) => cells)).toEqual([
    { app: 'web', peak: '1' },
    { app: 'db', peak: '2' },
  ]);
});

it('gives each row the line on which it begins', () => {
  const { rows } = read('Title\r\napp,peak_rss,note\r\n\r\nweb,1,"two\r\nlines"\r\ndb,2');
  expect(rows.map(({ line }) => line)).toEqual([4, 6]);
});

it('prefers the first heading of a column, and lists those it did not use', () => {
  expect(read('name,App,peak_rss,Owner\na,b,1,c')).toMatchObject({
    headings: { app: 'app' },
    otherHeadings: ['name', 'Owner'],
    rows: [{ cells: { app: 'b' } }],
  });
});

it('tells whether a table has a layout', () => {
  expect(['app,peak_rss', 'app,rss'].map((text) => hasLayout({ file: '', text }, layout))).toEqual([true, false]);
});

it.each([
  ['', 't.csv: is empty'],
  ['web,1', 't.csv: has no header row'],
  ['Title\napp,rss\nweb,1', 't.csv:2: has no column for peak_rss; it has app, rss'],
  ['app,peak_rss,APP\nweb,1,db', 't.csv:1: has two columns named "app"'],
  ['app,peak_rss\nweb,1,5', 't.csv:2: has 3 cells, but the header has 2'],
  ['app,peak_rss\nweb,1\n"db,2\napi,3', 't.csv:3: has a quote that does not close'],
])('names the line and the cause for %j', (text, message) => {
  expect(() => read(text)).toThrow(message);
});
