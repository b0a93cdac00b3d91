import { readdirSync, readFileSync } from 'node:fs';
import { parseDocuments } from '@berth/contracts';
import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { descriptions } from '.';

const root = new URL('../../../../', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, root), 'utf8');
const filesIn = (folder: string, ending: string) =>
  readdirSync(new URL(folder, root))
    .filter((name) => name.endsWith(ending))
    .map((name) => folder + name);

it.each(Object.entries(descriptions))('%s refers only to what it holds', (_, describeBerth) => {
  const text = JSON.stringify(describeBerth());
  const document = JSON.parse(text);
  const references = [...text.matchAll(/"(#\/[^"]*)"/g)].map(([, reference]) => reference);
  const dangling = references.filter(
    (reference) =>
      reference
        .split('/')
        .slice(1)
        .reduce((part, key) => part?.[key], document) === undefined,
  );
  expect(references.length).toBeGreaterThan(5);
  expect(dangling).toEqual([]);
});

describe('the schema for apply', () => {
  const validate = new Ajv({ allowUnionTypes: true, strictTypes: true }).compile(descriptions.apply());
  const job = (rest: object) => ({ kind: 'job', name: 'build', command: ['make'], ...rest });

  it('accepts the examples, and the documents in the manual', () => {
    const blocks = ['README.md', ...filesIn('docs/', '.md')].flatMap((page) =>
      [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => block),
    );
    const documents = [...filesIn('examples/', '.yaml').map(read), ...blocks]
      .flatMap((text) => parseAllDocuments(text).map((document) => document.toJS()))
      .filter((document) => document?.kind && !document.apiVersion);
    expect(documents.length).toBeGreaterThan(10);
    expect(documents.filter((document) => !validate(document))).toEqual([]);
    expect(validate(documents)).toBe(true);
  });

  it.each([
    job({ kind: 'Job', redundancy: 'CODED' }),
    job({ name: 2048, command: ['sleep', 5], env: { PORT: 8080, DEBUG: true } }),
    job({ resources: { cpu: 0.5, memory: '1.5Gi', gpu: 0.25 }, timeout: '1h 30m', inputBytes: 52_000 }),
    job({ resources: { cpu: '500m', memory: 1e9 } }),
    { kind: 'service', name: 'web', image: 'nginx:1.27', port: 'auto', health: { http: '/healthz', every: '2s' } },
    job({ tasks: '2', port: '8080', resources: { gpu: '0.5' } }),
    { kind: 'policy', placement: { fill: '80' } },
    { kind: 'profile', name: 'jvm' },
    { kind: 'policy', reputation: { coolOff: 0 } },
  ])('accepts, as Berth does, %j', (document) => {
    expect([validate(document), parseDocuments([document]).ok]).toEqual([true, true]);
  });

  it.each([
    { name: 'build', command: ['make'] },
    { kind: 'job', command: ['make'] },
    { kind: 'job', name: 'build' },
    job({ kind: 'deployment' }),
    job({ name: 'two words' }),
    job({ replicas: 2 }),
    job({ task: 2 }),
    job({ tasks: 0 }),
    job({ tasks: 1.5 }),
    job({ tasks: 'two' }),
    job({ command: 'make test' }),
    job({ command: [] }),
    job({ env: { A: null } }),
    job({ timeout: 30 }),
    job({ timeout: '30 minutes' }),
    job({ resources: { memory: 512 } }),
    job({ resources: { memory: '4GB' } }),
    job({ resources: { cpu: -1 } }),
    job({ redundancy: 'twice' }),
    job({ health: {} }),
    { kind: 'profile', name: 'jvm', sizing: { mode: 'on' } },
    { kind: 'policy', liveness: { lostAfterMs: 45_000 } },
  ])('refuses, as Berth does, %j', (document) => {
    expect([validate(document), validate([document]), parseDocuments([document]).ok]).toEqual([false, false, false]);
  });

  it('refuses no spelling of a quantity or a duration that Berth takes', () => {
    const part = fc.constantFrom(...'1 25 0 . + e E k m M Gi Ki ms s h d'.split(' '), ' ');
    let taken = 0;
    fc.assert(
      fc.property(fc.string({ unit: part, minLength: 1, maxLength: 5 }), (text) =>
        [job({ resources: { cpu: text } }), job({ resources: { memory: text } }), job({ timeout: text })]
          .filter((document) => parseDocuments([document]).ok)
          .every((document) => ++taken && validate(document)),
      ),
      { seed: 1, numRuns: 1000 },
    );
    expect(taken).toBeGreaterThan(60);
  });
});
