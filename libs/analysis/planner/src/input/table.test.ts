import { GiB, MiB } from '@berth/contracts';
import { expect, it } from 'vitest';
import { joinDemands } from '../demand';
import { tableDemand } from './table';

const HEADER = 'app;mem;cpu;count;affinity';
const read = (...lines) => joinDemands([tableDemand({ file: 'apps.csv', text: lines.join('\n') })]);

it.each([
  ['100', '3', 100e6, 3],
  ['512Mi', '500m', 512 * MiB, 500],
  ['4 GiB', '500.0', 4 * GiB, 500],
  ['4gb', '1 500', 4e9, 1500],
  ['1,5', '2E+03', 1.5e6, 2000],
  ['1.125Gi', '250 m', 1152 * MiB, 250],
])('reads %s of memory and %s of CPU', (mem, cpu, memoryBytes, cpuMillis) => {
  expect(read(HEADER, `web;${mem};${cpu};1;`).apps).toMatchObject([{ request: { memoryBytes, cpuMillis } }]);
});

it('joins the platform to the name, and lists the columns that it did not read', () => {
  expect(read(`Platform;${HEADER};Disk;Owner`, 'shop;web;1;1;7;4;10G;me', 'blog;web;1;1;2;0')).toMatchObject({
    apps: [
      { name: 'blog/web', maxPerNode: Infinity },
      { name: 'shop/web', maxPerNode: 2, request: { diskBytes: 10e9 } },
    ],
    notes: ['Columns that were not read: Owner.'],
  });
});

it.each([
  ['db;-5;1;1;1', 'mem: "-5" is negative'],
  ['db;1;1;1;-1', 'affinity: "-1" is negative'],
  ['web;1;1;1;1', 'the name "web" is given twice; the first is at apps.csv:2'],
  ['db;1;0.5;1;1', 'cpu: "0.5" is ambiguous'],
  ['db;1;0,5;1;1', 'cpu: "0,5" is ambiguous'],
  ['db;1.024;1;1;1', 'mem: "1.024" is ambiguous'],
  ['db;1;1;1,000;1', 'count: "1,000" is ambiguous'],
  ['db;512m;1;1;1', 'mem: "512m" is thousandths of a byte'],
  ['db;1;1;2.5;1', 'count: "2.5" is not a whole number'],
  ['db;1;1;;1', 'count: is blank'],
  [';1;1;1;1', 'app: is blank'],
  ['Total;1;1;1;', 'looks like a total'],
  ['db;1;1;1000000000000;1', 'db brings the count to 1000000000001, past the limit of 250000 pods'],
])('refuses %s, with the line and the cause', (row, cause) => {
  expect(() => read(HEADER, 'web;1;1;1;1', row)).toThrow(`apps.csv:3: ${cause}`);
});

it('takes two encodings of an accent for one name', () => {
  expect(() => read(HEADER, 'caf\u00e9;1;1;1;1', 'cafe\u0301;1;1;1;1')).toThrow('is given twice');
});

it('names a missing column', () => {
  expect(() => read('app,mem,count,affinity', 'web,1,1,1')).toThrow('apps.csv:1: has no column for cpu');
});
