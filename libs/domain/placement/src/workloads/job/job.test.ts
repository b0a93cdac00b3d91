import {
  assigns,
  bytes,
  crashed,
  given,
  jobSubmitted,
  nodeReported,
  nodesOf,
  only,
  policyApplied,
  profileApplied,
  runFinished,
  runStarted,
  serviceApplied,
  startAll,
  stopped,
  unassigns,
} from '@berth/builders';
import { FULL_BATCH } from '@berth/decider';
import { describe, expect, it } from 'vitest';
import { placement } from '../../placement';

const twoNodes = [nodeReported('n1'), nodeReported('n2')];
const killedAtCap = (run) => crashed(run, { exitCode: 137, oom: { killed: true, ownLimit: true } });

describe('a job', () => {
  it('gets one assign for each task, with what an agent needs and the reason', () => {
    const document = { tasks: 2, env: { MODE: 'ci' }, timeout: '1m', resources: { cpu: 2, memory: '4Gi' } };
    const [first, second] = assigns(
      given(placement, [...twoNodes, jobSubmitted('build', document, 'build-a')]).decide(),
    );

    expect(first).toMatchObject({
      runId: 'build-test-1',
      node: 'n1',
      workload: 'build',
      job: 'build-a',
      index: 0,
      attempt: 1,
      tasks: 2,
      runtime: 'process',
      command: ['make'],
      env: { MODE: 'ci' },
      timeoutMs: 60_000,
      limits: { cpuMillis: 2000, memoryBytes: bytes('4Gi') },
      reason: {
        code: 'bestScore',
        message: 'Task 0 goes to n1, which scores best with 15 (reputation 10, headroom 5).',
      },
    });
    expect(second).toMatchObject({ runId: 'build-test-2', node: 'n2', index: 1 });
  });

  it('succeeds once, when its last task has', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { tasks: 2 })]);
    const [first, second] = startAll(log);

    expect(log.append(runFinished(first), runFinished(first)).decide()).toEqual([]);
    expect(log.append(runFinished(second)).decide()).toMatchObject([
      { type: 'berth.job.finished', data: { result: 'succeeded' } },
    ]);
    expect(log.append(runStarted(second)).decideAt('1h')).toEqual([]);
  });

  it('lets its other tasks finish when one fails for good', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { tasks: 2 })]);
    const [first, second] = startAll(log);

    expect(log.append(crashed(first, { exitCode: 7, message: 'Exited with code 7.' })).decide()).toEqual([]);
    expect(only('job.finished', log.append(runFinished(second)).decide())).toMatchObject([
      { result: 'failed', reason: { message: '1 of 2 tasks failed. Task 0 exited with code 7 on n1.' } },
    ]);
  });

  it('stops its runs when it is deleted, by name or by id', () => {
    const log = given(placement, [...twoNodes, ...['a', 'b', 'c'].map((id) => jobSubmitted('build', {}, id))]);
    startAll(log);
    const remove = (name) => log.append({ type: 'berth.job.deleted', data: { name } }).decide();

    expect(remove('b')).toMatchObject([{ type: 'berth.run.unassigned' }, { data: { job: 'b', result: 'cancelled' } }]);
    expect(only('job.finished', remove('build')).map(({ job }) => job)).toEqual(['a', 'c']);
  });

  it('stops a run that was assigned just as the job was deleted', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build')]);
    const [run] = assigns(log.pass({ type: 'berth.job.deleted', data: { name: 'build' } }));

    expect(unassigns(log.decide())).toMatchObject([{ runId: run.runId }]);
  });

  it('is placed over several batches when it is large, or its document is', () => {
    const many = given(placement, [
      ...twoNodes,
      jobSubmitted('many', { tasks: FULL_BATCH + 5, resources: { cpu: 0, memory: 0 } }),
    ]);
    expect([many.pass().length, many.pass().length, many.pass().length]).toEqual([FULL_BATCH, 5, 0]);

    const heavy = given(placement, [
      ...twoNodes,
      jobSubmitted('heavy', { tasks: 30, env: { BLOB: 'x'.repeat(400_000) } }),
      jobSubmitted('next'),
    ]);
    expect(heavy.pass().length).toBeLessThan(30);
    expect(assigns(heavy.decide()).at(-1).workload).toBe('next');
  });

  it('leaves nothing behind', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build')]);
    log.append(...startAll(log).map((run) => runFinished(run))).decide();
    const { runs, workloads, submissions, unconfirmed } = log.at('2m').append(nodeReported('n1')).state;

    expect([runs.size, workloads.size, submissions.size, unconfirmed.size]).toEqual([0, 0, 0, 0]);
    expect(placement.wakeAt(log.state)).toBeUndefined();
  });
});

describe('retries', () => {
  it('go to a node that the task has not failed on, and back once there is none', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { retries: 2 })]);
    const [first] = startAll(log);
    const [second] = startAll(log.append(crashed(first)));
    const [third] = startAll(log.append(crashed(second)));

    expect([first, second, third].map(({ node, attempt }) => [node, attempt])).toEqual([
      ['n1', 1],
      ['n2', 2],
      ['n1', 3],
    ]);
    expect(only('job.finished', log.append(crashed(third)).decide())).toMatchObject([{ result: 'failed' }]);
  });

  it('wait for a busy node that they have not failed on', () => {
    const whole = { resources: { cpu: 8 } };
    const log = given(placement, [
      ...twoNodes,
      jobSubmitted('build', { ...whole, retries: 1 }),
      jobSubmitted('other', whole),
    ]);
    const [build, other] = startAll(log);

    expect(log.append(crashed(build)).decide()).toMatchObject([
      { type: 'berth.workload.waiting', data: { reason: { code: 'failedHere' } } },
    ]);
    expect(nodesOf(log.append(runFinished(other)).decide())).toEqual([other.node]);
  });

  it("have a budget of their own for failures that are the node's", () => {
    const log = given(placement, [
      ...twoNodes,
      policyApplied({ placement: { nodeRetries: 2 } }),
      jobSubmitted('build'),
    ]);
    const [first] = startAll(log);
    const [second] = startAll(log.append(runFinished(first, { result: 'rejected' })));
    const [third] = startAll(log.append(runFinished(second, { result: 'lost' })));

    expect(third.attempt).toBe(3);
    expect(only('job.finished', log.append(runFinished(third, { result: 'lost' })).decide())).toMatchObject([
      { result: 'failed' },
    ]);
  });

  it('get twice the memory after a kill at the cap, up to the largest node', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { retries: 3, resources: { memory: '6Gi' } })]);
    const [second] = startAll(log.append(killedAtCap(startAll(log)[0])));
    const [third] = startAll(log.append(killedAtCap(second)));

    expect([second, third].map(({ limits }) => limits.memoryBytes)).toEqual([bytes('12Gi'), bytes('16Gi')]);
  });

  it('ask for no more memory than the services on a node leave', () => {
    const job = jobSubmitted('build', { retries: 1, resources: { memory: '9Gi' } });
    const log = given(placement, [nodeReported('n1'), serviceApplied('web', { resources: { memory: '1Gi' } }), job]);
    expect(startAll(log.append(killedAtCap(startAll(log)[1])))[0].limits.memoryBytes).toBe(bytes('15Gi'));
  });

  it("get no more memory than the profile's bound", () => {
    const profile = profileApplied('jvm', { memory: '4Gi', sizing: { maxMemory: '5Gi' } });
    const log = given(placement, [...twoNodes, profile, jobSubmitted('build', { retries: 1, profile: 'jvm' })]);

    expect(startAll(log.append(killedAtCap(startAll(log)[0])))[0].limits.memoryBytes).toBe(bytes('5Gi'));
  });

  it('get no more memory after a timeout that ended with SIGKILL, or when the host ran out', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { retries: 2 })]);
    const [first] = startAll(log);
    const [second] = startAll(log.append(runFinished(first, { result: 'timedOut', exitCode: 137 })));
    const [third] = startAll(log.append(crashed(second, { oom: { killed: true, ownLimit: false } })));

    expect([second.limits, third.limits]).toEqual([first.limits, first.limits]);
  });
});

describe('deadlines', () => {
  it('stop a hung run whose agent does not, and count that as its own failure', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { timeout: '30s' })]);
    const [run] = startAll(log);

    expect(log.decideAt('30s')).toEqual([]);
    expect(unassigns(log.decideAt('31s'))).toMatchObject([{ runId: run.runId, reason: { code: 'timedOut' } }]);
    expect(only('job.finished', log.append(stopped(run)).decide())[0].reason.message).toBe(
      '1 of 1 task failed. Task 0 timed out on n1.',
    );
  });

  it('free the booking of a run that never starts, and try it elsewhere', () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { resources: { cpu: 8 } })]);
    log.decide();

    expect(log.decideAt('4m59s')).toEqual([]);
    expect(log.decideAt('5m')).toMatchObject([
      { type: 'berth.run.unassigned', data: { node: 'n1' } },
      { type: 'berth.run.lost', data: { node: 'n1', reason: { code: 'neverStarted' } } },
      { type: 'berth.run.assigned', data: { node: 'n2', attempt: 2 } },
    ]);
    expect(nodesOf(log.append(jobSubmitted('next', { resources: { cpu: 8 } })).decide())).toEqual(['n1']);
  });
});

describe('a booking', () => {
  it('is freed by the outcome, not by the unassign', () => {
    const whole = { resources: { cpu: 8 } };
    const log = given(placement, [nodeReported('n1'), jobSubmitted('first', whole), jobSubmitted('second', whole)]);
    const [run] = startAll(log);

    expect(assigns(log.append({ type: 'berth.job.deleted', data: { name: 'first' } }).decide())).toEqual([]);
    expect(assigns(log.append(stopped(run)).decide())).toMatchObject([{ workload: 'second' }]);
  });

  it("is untouched by another node's outcome with the same run id", () => {
    const log = given(placement, [...twoNodes, jobSubmitted('build', { resources: { cpu: 3 } })]);
    const [run] = startAll(log);

    expect(log.append(runFinished({ ...run, node: 'n2' })).decide()).toEqual([]);
    expect(log.state.nodes.get('n1').booked.cpuMillis).toBe(3000);
    expect(only('job.finished', log.append(runFinished(run)).decide())).toHaveLength(1);
  });
});
