import { assigns, crashed, given, jobSubmitted, nodeReported, policyApplied, runFinished } from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { placement } from '../placement';

const longJob = (name) => jobSubmitted(name, { tasks: 100, resources: { cpu: 1 } });
const oneSlot = (...events) => given(placement, [nodeReported('n1', { cpu: '1' }), ...events, longJob('build')]);

/** Ends each run as it is assigned, for as long as there is one and up to `most`. Gives how many there were. */
function endRuns(log, most, endingOf = (run) => crashed(run)) {
  for (let ended = 0; ended < most; ended++) {
    const [run] = assigns(log.decide());
    if (!run) return ended;
    log.append(endingOf(run, ended));
  }
  return most;
}

describe('a node that fails task after task', () => {
  it('gets no work for a second after the fifth, and the work says why it waits', () => {
    const log = oneSlot();

    expect(endRuns(log, 20)).toBe(5);
    expect(log.history.at(-1).data.reason).toMatchObject({
      code: 'failingFast',
      message: 'No node can take 1 CPU and 256Mi now (1 node: 1 paused after failures in a row).',
    });
    expect(placement.wakeAt(log.restart().state)).toBe(log.nowMs + 1000);
    expect(assigns(log.decideAt(999))).toEqual([]);
    expect(assigns(log.decideAt('1s'))).toHaveLength(1);
  });

  it('is paused once a minute for a workload, whatever succeeds in between', () => {
    const log = oneSlot();
    endRuns(log, 5);

    expect(endRuns(log.at('1s'), 30, (run, serial) => (serial % 10 ? crashed(run) : runFinished(run)))).toBe(30);
    expect(endRuns(log.at('59s'), 20)).toBe(20);
    expect(endRuns(log.at('60s'), 20)).toBe(5);
  });

  it('is paused three times a minute, however many workloads fail', () => {
    const log = given(placement, [nodeReported('n1', { cpu: '1' })]);
    const failuresAt = (time, name) => {
      log.at(time).append(longJob(name));
      const failures = endRuns(log, 20);
      log.append({ type: 'berth.job.deleted', data: { name } });
      return failures;
    };

    expect(['0s', '2s', '4s', '6s', '60s'].map((time, at) => failuresAt(time, `job${at}`))).toEqual([5, 5, 5, 20, 5]);
  });

  it.each([
    ['every fifth succeeds', (run, serial) => (serial % 5 === 4 ? runFinished(run) : crashed(run))],
    ['they outgrow their own caps', (run) => crashed(run, { oom: { killed: true, ownLimit: true } })],
  ])('is not paused if %s', (_, endingOf) => {
    expect(endRuns(oneSlot(), 20, endingOf)).toBe(20);
  });

  it('is not paused if five failures take more than a second', () => {
    const log = oneSlot();
    expect(endRuns(log, 20, (run, serial) => (log.at(300 * serial), crashed(run)))).toBe(20);
  });

  it('is not paused if the policy says so', () => {
    expect(endRuns(oneSlot(policyApplied({ placement: { failFastPause: 0 } })), 20)).toBe(20);
  });

  it('cannot be paused for so long that an operator would have to end it', () => {
    expect(() => policyApplied({ placement: { failFastPause: '11s' } })).toThrow('must be 10s at most');
  });
});
