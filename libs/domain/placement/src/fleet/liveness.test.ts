import {
  assigns,
  given,
  heard,
  jobSubmitted,
  nodeReported,
  nodesOf,
  only,
  runFinished,
  serviceApplied,
  silent,
  startAll,
  stopped,
  times,
  unassigns,
} from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { placement } from '../placement';

const types = (decisions) => decisions.map(({ type }) => type.replace('berth.', ''));

function withReplicaOnN1(...others) {
  const log = given(placement, [nodeReported('n1'), ...others, serviceApplied('web')]);
  return { log, run: startAll(log)[0] };
}

it('keeps the runs of a node that is ahead of the log, and gives it no more until the log has a new id', () => {
  const { log } = withReplicaOnN1();
  const ahead = { type: 'berth.node.ahead', data: { node: 'n1', seenPosition: 900 } } as const;

  expect(log.append(silent('n1', 15_000), ahead, nodeReported('n1'), jobSubmitted('build')).decide()).toMatchObject([
    { type: 'berth.workload.waiting', data: { reason: { code: 'ahead' } } },
  ]);
  expect(nodesOf(log.append({ type: 'berth.log.identified', data: { logId: 'new' } }).decide())).toEqual(['n1']);
});

describe('a silent node', () => {
  it('keeps its runs while it is suspect, and gets no new ones until any report comes', () => {
    const { log } = withReplicaOnN1();

    expect(types(log.append(silent('n1', 15_000), jobSubmitted('build')).decide())).toEqual([
      'node.suspected',
      'workload.waiting',
    ]);
    expect(nodesOf(log.append(runFinished({ node: 'n1', runId: 'x', workload: 'x' })).decide())).toEqual(['n1']);
  });

  it('has its runs replaced at once when it is lost', () => {
    const { log } = withReplicaOnN1(nodeReported('n2'));

    expect(log.append(silent('n1', 45_000)).decide()).toMatchObject([
      {
        type: 'berth.node.lost',
        data: { blamed: true, reason: { message: 'n1 has been silent for 45s, so its runs are replaced.' } },
      },
      { type: 'berth.run.lost' },
      { type: 'berth.run.assigned', data: { node: 'n2', index: 0 } },
    ]);
  });

  it('is never lost if it only observes, and is forgotten after a week', () => {
    const log = given(placement, [nodeReported('runner', { runtimes: [] }), silent('runner', 3_600_000)]);

    expect(log.decide()).toEqual([]);
    expect([...log.at('7d').append(nodeReported('n1')).state.nodes.keys()]).toEqual(['n1']);
  });
});

describe('a lost node that comes back', () => {
  it('keeps a replica that nothing has replaced', () => {
    const { log, run } = withReplicaOnN1();
    log.append(silent('n1', 45_000)).decide();

    expect(types(log.append(heard('n1')).decide())).toEqual(['node.recovered', 'run.reinstated', 'workload.dequeued']);
    expect([...log.state.nodes.get('n1').runs]).toEqual([run.runId]);
  });

  it('keeps its runs when its report crossed the decision that it was lost', () => {
    const { log } = withReplicaOnN1(nodeReported('n2'));
    log.append(silent('n1', 45_000)).pass(nodeReported('n1'));

    expect(types(log.decide())).toEqual(['node.recovered', 'run.reinstated']);
  });

  it('keeps one run of each replica, and no more replicas than are still wanted', () => {
    const log = given(placement, [nodeReported('n1'), serviceApplied('web', { replicas: 3 })]);
    startAll(log);
    startAll(log.append(silent('n1', 45_000), nodeReported('n2')));
    log.append(silent('n2', 45_000), serviceApplied('web', { replicas: 2 })).decide();
    const decisions = log.append(heard('n1'), heard('n2')).decide();

    expect(only('run.reinstated', decisions).map(({ runId }) => log.state.runs.get(runId).index)).toEqual([0, 1]);
    expect(unassigns(decisions).map(({ reason }) => reason.code)).toEqual(Array(4).fill('stray'));
  });

  it('takes no work until its stray runs have stopped', () => {
    const { log, run } = withReplicaOnN1(nodeReported('n2'));
    startAll(log.append(silent('n1', 45_000)));
    const decisions = log.append(heard('n1'), jobSubmitted('big', { resources: { cpu: 8 } })).decide();

    expect(unassigns(decisions)).toMatchObject([{ runId: run.runId, reason: { code: 'stray' } }]);
    expect(assigns(decisions)).toEqual([]);
    expect(nodesOf(log.append(stopped(run)).decide())).toEqual(['n1']);
  });

  it("has its task's late success counted, and the retry stopped", () => {
    const log = given(placement, [nodeReported('n1'), nodeReported('n2'), jobSubmitted('build')]);
    const [first] = startAll(log);
    const [retry] = startAll(log.append(silent('n1', 45_000)));
    const decisions = log.append(runFinished(first)).decide();

    expect(unassigns(decisions)).toMatchObject([{ runId: retry.runId }]);
    expect(only('job.finished', decisions)).toMatchObject([{ result: 'succeeded' }]);
  });
});

describe('a mass silence', () => {
  function silenceOf(count) {
    const log = given(placement, [
      ...times(9, (index) => nodeReported(`n${index}`)),
      serviceApplied('web', { replicas: 9 }),
    ]);
    startAll(log);
    log.append(...times(count, (index) => silent(`n${index}`, 45_000)));
    return (time) => only('node.lost', log.decideAt(time)).map(({ node, blamed }) => [node, blamed]);
  }

  it('is paced, and blames nobody', () => {
    const lostAt = silenceOf(4);
    expect(['0s', '9s', '10s', '20s', '30s', '40s'].map(lostAt)).toEqual([
      [['n0', false]],
      [],
      [['n1', false]],
      [['n2', false]],
      [['n3', false]],
      [],
    ]);
  });

  it.each([
    ['only report', (id) => [nodeReported(id, { runtimes: [] })]],
    ['were lost long ago', (id) => [nodeReported(id), silent(id, 45_000)]],
  ])('is paced by the 30 workers alone, beside 1,000 nodes that %s', (_, bystander) => {
    const log = given(placement, [
      ...times(30, (index) => nodeReported(`n${index}`)),
      serviceApplied('web', { replicas: 30 }),
    ]);
    startAll(log);
    for (let index = 0; index < 1000; index++) log.append(...bystander(`other${index}`)).decide();
    log.append(...times(20, (index) => silent(`n${index}`, 45_000)));

    const lostInEachPeriod = times(11, (period) => only('node.lost', log.decideAt(10_000 * period)).length);
    expect(lostInEachPeriod).toEqual([...Array(10).fill(2), 0]);
  });

  it('takes more than a third of the fleet', () => {
    expect(silenceOf(3)('0s')).toEqual([
      ['n0', true],
      ['n1', true],
      ['n2', true],
    ]);
  });
});
