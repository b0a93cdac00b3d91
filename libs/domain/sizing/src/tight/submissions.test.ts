import {
  aRun,
  bytes,
  failed,
  given,
  jobSubmitted,
  profileApplied,
  project,
  runAssigned,
  runFinished,
  succeeded,
  times,
} from '@berth/builders';
import { GiB } from '@berth/contracts';
import { FULL_BATCH } from '@berth/decider';
import { expect, it } from 'vitest';
import { projectSizing, sizing } from '..';

const profile = (settings = {}) =>
  profileApplied('bio', { memory: '8Gi', sizing: { policy: 'tight', mode: 'auto', ...settings } });
const submitted = (id = 'j1', input = {}) => jobSubmitted('build', { profile: 'bio', ...input }, id);
const peakedAt = (peak) => succeeded('a', { profile: 'bio', memoryPeakBytes: bytes(peak) });
const flat = () => times(12, () => peakedAt('2Gi'));
const killedAt = (cap) =>
  failed('a', { profile: 'bio', limits: { memoryBytes: bytes(cap) }, oom: { killed: true, ownLimit: true } });
const answerAfter = (events) => given(sizing, events).decide()[0].data;

it('answers a first submission with the cap, once, also across a restart', () => {
  const log = given(sizing, [profile(), submitted()]);
  const data = { job: 'j1', memoryBytes: 8 * GiB, advisory: false, reason: { code: 'noHistory' } };
  expect(log.decide()).toMatchObject([{ type: 'berth.job.sized', data }]);
  expect(log.restart().decideAt('1h')).toEqual([]);
});

it('answers from the job’s peaks, and leaves the profile’s cap alone', () => {
  const log = given(sizing, [profile(), ...flat(), submitted()]);
  const [{ data }, ...others] = log.decideAt('2d');
  expect(data.memoryBytes / GiB).toBeCloseTo(2.02, 1);
  expect(data.retryMemoryBytes / data.memoryBytes).toBeCloseTo(1.5);
  expect(others).toEqual([]);
});

it('takes a run’s input from its assign, when its outcome lacks it', () => {
  const ran = (inputKey, peak) => {
    const run = aRun('a', { profile: 'bio', inputKey });
    return [runAssigned(run), runFinished(run, { memoryPeakBytes: bytes(peak) })];
  };
  const runs = times(30, () => [...ran('small', '1Gi'), ...ran('large', '6Gi')]).flat();
  expect(answerAfter([profile(), ...runs, submitted('j1', { inputKey: 'small' })]).memoryBytes).toBeLessThan(1.1 * GiB);
});

it('keeps both sizes within the profile’s bounds', () => {
  const answer = answerAfter([profile({ minMemory: '4Gi', maxMemory: '5Gi' }), ...flat(), submitted()]);
  expect(answer).toMatchObject({ memoryBytes: 4 * GiB, retryMemoryBytes: 5 * GiB });
});

it('passes the cap after a kill at it, and learns nothing from a kill below it or a plain failure', () => {
  const brokeEarly = failed('a', { profile: 'bio', memoryPeakBytes: GiB });
  expect(answerAfter([profile(), killedAt('8Gi'), submitted()]).memoryBytes).toBeGreaterThan(10 * GiB);
  expect(answerAfter([profile(), killedAt('1Gi'), brokeEarly, submitted()]).reason.code).toBe('noHistory');
});

it.each([{ mode: 'off' }, { policy: 'steady' }])('does not answer once the profile has %o', (settings) => {
  expect(given(sizing, [profile(), submitted('j1'), profile(settings), submitted('j2')]).decide()).toEqual([]);
});

it('answers a burst in batches', () => {
  const log = given(sizing, [profile(), ...times(FULL_BATCH + 5, (index) => submitted(`j${index}`))]);
  expect(times(3, () => log.pass().length)).toEqual([FULL_BATCH, 5, 0]);
});

it('marks its answers as advice in mode advise, and shows what they would free', () => {
  const log = given(sizing, [profile({ mode: 'advise' }), ...flat(), submitted()]);
  const [{ data }] = log.decide();
  expect(data.advisory).toBe(true);
  expect(project(sizing, projectSizing, log.history).bio).toMatchObject({
    memoryBytes: 8 * GiB,
    sized: { submissions: 1, freesBytes: 8 * GiB - data.memoryBytes, latest: { job: 'j1' } },
  });
});
