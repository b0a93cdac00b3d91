import { bytes, given, jobSubmitted, nodeReported, policyApplied, profileApplied, runFinished } from '@berth/builders';
import { formatBytes } from '@berth/contracts';
import { describe, expect, it } from 'vitest';
import { placement } from '../../placement';

const profile = (settings = {}, memory = '8Gi') =>
  profileApplied('bio', { memory, sizing: { policy: 'tight', mode: 'auto', ...settings } });
const submitted = (id = 'j1', document = {}) => jobSubmitted('align', { profile: 'bio', ...document }, id);
const sized = (memory, retry, job = 'j1') => ({
  type: 'berth.job.sized',
  data: {
    ...{ job, workload: 'align', profile: 'bio', memoryBytes: bytes(memory), retryMemoryBytes: bytes(retry) },
    ...{ advisory: false, reason: { code: 'nearestRuns', message: 'It is known.' } },
  },
});
const onOneNode = (...events) => given(placement, [nodeReported('n1', { memory: '16Gi' }), ...events]);
const assigns = (decisions) => decisions.filter(({ type }) => type === 'berth.run.assigned').map(({ data }) => data);
const sizesOf = (decisions) => assigns(decisions).map(({ limits }) => formatBytes(limits.memoryBytes));

/** The size of each attempt of a task that no size is enough for. */
function ladderOf(log) {
  const sizes = [];
  for (let [run] = assigns(log.decide()); run && sizes.length < 20; [run] = assigns(log.decide())) {
    sizes.push(formatBytes(run.limits.memoryBytes));
    log.append(runFinished(run, { result: 'failed', oom: { killed: true, ownLimit: true } }));
  }
  return sizes;
}

describe('a job under a tight profile', () => {
  it('waits for its size without queueing, and its assign says where that came from', () => {
    const log = onOneNode(profile(), submitted('j1', { inputBytes: '3Mi', inputKey: 'chr1' }));
    expect(log.decide()).toEqual([]);
    const [run] = assigns(log.append(sized('2Gi', '3Gi')).decide());
    expect(run).toMatchObject({ limits: { memoryBytes: bytes('2Gi') }, inputBytes: bytes('3Mi'), inputKey: 'chr1' });
    expect(run.reason.sizedBy).toBe('sizing');
    expect(run.reason.message).toContain('It gets 2Gi, from sizing’s answer of 2Gi. It is known.');
  });

  it('takes the cap when no answer comes in time', () => {
    const log = onOneNode(policyApplied({ placement: { sizeWithin: '5s' } }), profile(), submitted());
    expect(log.decide()).toEqual([]);
    expect(placement.wakeAt(log.state)).toBe(log.nowMs + 5000);
    expect(assigns(log.decideAt('5s'))).toMatchObject([
      { limits: { memoryBytes: bytes('8Gi') }, reason: { sizedBy: 'cap' } },
    ]);
  });

  it('gives a late answer to the tasks that have not started', () => {
    const log = onOneNode(profile({}, '12Gi'), submitted('j1', { tasks: 3 }));
    expect(sizesOf(log.decideAt('2s'))).toEqual(['12Gi']);
    expect(sizesOf(log.append(sized('2Gi', '3Gi')).decide())).toEqual(['2Gi', '2Gi']);
  });

  it('neither waits nor changes in mode advise', () => {
    const log = onOneNode(profile({ mode: 'advise' }), submitted('j1'), sized('2Gi', '3Gi'), submitted('j2'));
    expect(sizesOf(log.decide())).toEqual(['8Gi', '8Gi']);
  });

  it.each([
    ['4Gi', '1Gi', { minMemory: '4Gi' }],
    ['10Gi', '12Gi', { maxMemory: '10Gi' }],
    ['16Gi', '40Gi', {}],
  ])('gets %s for an answer of %s on a 16Gi node, with bounds %o', (got, answer, bounds) => {
    expect(sizesOf(onOneNode(profile(bounds), submitted(), sized(answer, '64Gi')).decide())).toEqual([got]);
  });

  it('keeps its size while no node has reported', () => {
    const log = given(placement, [profile(), submitted(), sized('2Gi', '3Gi')]);
    expect(sizesOf(log.decide())).toEqual([]);
    expect(sizesOf(log.append(nodeReported('n1')).decide())).toEqual(['2Gi']);
  });

  it('does not wait behind a much larger job of the same profile', () => {
    const jobs = ['12Gi', '4Gi', '12Gi', '2Gi'].flatMap((size, index) => [
      submitted(`j${index}`),
      sized(size, '16Gi', `j${index}`),
    ]);
    const log = onOneNode(profile(), ...jobs);
    const [, small] = assigns(log.decide());
    expect(sizesOf(log.append(runFinished(small)).decide())).toEqual(['2Gi']);
  });
});

describe('a task that is killed at a tight size', () => {
  it('climbs by the retry size and doubling to the cap, using none of its retries', () => {
    expect(ladderOf(onOneNode(profile(), submitted(), sized('2Gi', '3Gi')))).toEqual(['2Gi', '3Gi', '6Gi', '8Gi']);
  });

  it('passes the cap on its own retries, up to the largest node', () => {
    const log = onOneNode(profile(), submitted('j1', { retries: 2 }), sized('6Gi', '7Gi'));
    expect(ladderOf(log)).toEqual(['6Gi', '7Gi', '8Gi', '16Gi', '16Gi']);
  });

  it('fails when it cannot grow to the cap', () => {
    const log = onOneNode(profile({ maxMemory: '3Gi' }), submitted(), sized('2Gi', '3Gi'));
    expect(ladderOf(log)).toEqual(['2Gi', '3Gi', '3Gi']);
    expect(log.history.at(-1)).toMatchObject({ type: 'berth.job.finished', data: { result: 'failed' } });
  });
});
