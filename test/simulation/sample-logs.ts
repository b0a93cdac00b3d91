import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { jobSubmitted, serviceApplied } from '@berth/builders';
import type { FoldableEvent } from '@berth/decider';
import { placement } from '@berth/placement';
import { reputation } from '@berth/reputation';
import { sizing } from '@berth/sizing';
import { faultyHistory } from './recorded';
import { scriptedHistories } from './scripted';
import { World } from './world';

/* Logs of the simulation, kept in one folder for each set of decider versions. A folder is never written twice. */

export const SAMPLES = 'test/samples/deciders';
export const LIVE_VERSIONS = [placement, reputation, sizing].map(({ name, version }) => name + version).join('-');
const SEEDS_SEARCHED = 200;

/** Names for the rules that a log shows at work: each decision's reason code and variants, each filter and each score. */
export function rulesIn(events): Set<string> {
  const rules = new Set<string>();
  for (const { type, data, batch } of events) {
    if (batch?.full) rules.add('full batch');
    if (!data.reason) continue;
    const { code, refused = {}, parts = {}, sizedBy, stopsFirst, reservable, policy } = data.reason;
    rules.add(`${type} ${code}`);
    for (const filter of Object.keys(refused)) rules.add(`filter ${filter}`);
    for (const score of Object.keys(parts)) rules.add(`score ${score}`);
    if (sizedBy) rules.add(`sized by ${sizedBy}`);
    if (policy) rules.add(`redundancy ${policy}`);
    if (stopsFirst) rules.add(`${code} stops first`);
    if (reservable === false && code.startsWith('insufficient')) rules.add('reservation given up');
  }
  return rules;
}

/** A fleet that needs trees of several levels, and documents so large that their assigns fill batches. */
export function crowdedHistory(seed: number): FoldableEvent[] {
  const world = new World(seed, 60);
  const bulky = { resources: { cpu: '100m', memory: '64Mi' }, env: { FILLER: 'x'.repeat(60_000) } };
  world.log.append(jobSubmitted('bulk', { ...bulky, tasks: 150 }));
  world.log.append(serviceApplied('web', { resources: { cpu: '1' }, replicas: 150 }));
  for (let step = 0; step < 2500; step++) world.stepWithFaults();
  world.heal(20_000);
  return world.log.events;
}

export function readSamples(versions: string): Map<string, FoldableEvent[]> {
  const folder = join(SAMPLES, versions);
  const read = (file: string) => JSON.parse(brotliDecompressSync(readFileSync(join(folder, file))).toString());
  return new Map(readdirSync(folder).map((file) => [file, read(file)]));
}

/** Keeps the few logs that together show every rule which any seed reaches. */
export function recordSamples(): void {
  const folder = join(SAMPLES, LIVE_VERSIONS);
  mkdirSync(folder);
  const seen = new Set<string>();
  const keep = (name: string, events: FoldableEvent[]) => {
    const packed = brotliCompressSync(JSON.stringify(events), { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } });
    writeFileSync(join(folder, `${name}.json.br`), packed);
    for (const rule of rulesIn(events)) seen.add(rule);
  };

  for (const [name, history] of Object.entries(scriptedHistories)) keep(name, history());
  keep('crowded', crowdedHistory(1));
  const candidates = Array.from({ length: SEEDS_SEARCHED }, (_, seed) => ({
    seed,
    rules: [...rulesIn(faultyHistory(seed))],
  }));
  for (;;) {
    const news = ({ rules }) => rules.filter((rule) => !seen.has(rule)).length;
    const best = candidates.reduce((a, b) => (news(b) > news(a) ? b : a));
    if (news(best) === 0) break;
    keep(`seed-${best.seed}`, faultyHistory(best.seed));
  }
  console.log(`${folder} shows these rules:\n${[...seen].sort().join('\n')}`);
}
