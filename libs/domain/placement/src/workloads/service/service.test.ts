import {
  asked,
  assigns,
  bytes,
  crashed,
  EPOCH_MS,
  given,
  jobSubmitted,
  nodeReported,
  nodesOf,
  only,
  profileApplied,
  runStarted,
  serviceApplied,
  silent,
  startAll,
  stopped,
  unassigns,
} from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { placement } from '../../placement';

const threeNodes = ['n1', 'n2', 'n3'].map((id) => nodeReported(id));
const web = (document = {}) => serviceApplied('web', { replicas: 3, ...document });

/** A service whose three replicas have been up for a minute. */
function running(document = {}, setUp = threeNodes) {
  const log = given(placement, [...setUp, web(document)]);
  const runs = startAll(log);
  log.decideAt('1m');
  return { log, runs };
}

/** Obeys every command, a second at a time. Tells the story, and the fewest replicas that were up at once. */
function obey(log, runs, onAssign = runStarted) {
  const up = new Set(runs.map(({ runId }) => runId));
  const story = [];
  let fewest = up.size;
  for (let second = 61; second < 300; second++) {
    const decisions = log.decideAt(`${second}s`);
    for (const run of unassigns(decisions)) {
      story.push(`stop ${run.node}`);
      up.delete(run.runId);
      log.append(stopped(run));
    }
    story.push(...only('service.halted', decisions).map(({ reason }) => reason.message));
    fewest = Math.min(fewest, up.size);
    for (const run of assigns(decisions)) {
      story.push(`start r${run.revision} ${run.node}`);
      const report = run.revision === 1 ? runStarted(run) : onAssign(run);
      if (report.type === 'berth.run.started') up.add(run.runId);
      log.append(report);
    }
  }
  return { story, fewest };
}

describe('a service', () => {
  it('changes nothing when it is applied unchanged', () => {
    const { log } = running({ env: { A: '1', B: '2' } });
    expect(log.append(web({ env: { B: '2', A: '1' } })).decide()).toEqual([]);
  });

  it('scales down from suspect nodes first, and up into its lowest free indexes', () => {
    const { log } = running();
    log.append(silent('n1', 15_000), web({ replicas: 2 }));
    const [victim] = unassigns(log.decide());

    expect(victim).toMatchObject({ node: 'n1', reason: { code: 'scaledDown' } });
    expect(assigns(log.append(stopped(victim), web({ replicas: 4 })).decide()).map(({ index }) => index)).toEqual([
      0, 3,
    ]);
  });

  it('scales down from the most loaded node, counting again after each', () => {
    const { log } = running({ replicas: 9 });
    log.append(asked('overridden', 'n2', { override: 'force' }), jobSubmitted('load', { tasks: 2 })).decide();

    expect(
      unassigns(log.append(web({ replicas: 4 })).decide())
        .map(({ node }) => node)
        .sort(),
    ).toEqual(['n1', 'n2', 'n2', 'n2', 'n3']);
  });

  it('starts a replica that exits again, after a back-off that doubles', () => {
    const { log, runs } = running({ replicas: 1 });
    log.append(crashed(runs[0]));
    expect(log.decideAt('60.9s')).toEqual([]);
    const [second] = assigns(log.decideAt('61s'));
    log.append(crashed(second));

    expect(log.decideAt('62.9s')).toEqual([]);
    expect(assigns(log.decideAt('63s'))).toMatchObject([{ index: 0, attempt: 3 }]);
  });

  it('backs off from an agent that keeps losing its replica', () => {
    const { log, runs } = running({ replicas: 1 });
    expect(log.append(crashed(runs[0], { result: 'lost' })).decide()).toEqual([]);
    expect(assigns(log.decideAt('61s'))).toHaveLength(1);
  });

  it('keeps the room of a crashed replica from waiting jobs, until it has crashed too often', () => {
    const whole = { resources: { cpu: 8 } };
    const { log, runs } = running({ ...whole, replicas: 1 }, [nodeReported('n1')]);
    log.append(jobSubmitted('build', { ...whole, priority: 1 })).decide();

    let [run] = runs;
    for (const seconds of [2, 3, 4]) {
      expect(assigns(log.append(crashed(run)).decide())).toEqual([]);
      [run] = startAll(log.at(log.nowMs - EPOCH_MS + seconds * 1000));
      expect(run.workload).toBe('web');
    }
    expect(assigns(log.append(crashed(run)).decide())).toMatchObject([{ workload: 'build' }]);
  });

  it('loses every run when it is deleted, and is removed once they have stopped', () => {
    const { log, runs } = running();

    expect(
      log
        .append({ type: 'berth.service.deleted', data: { name: 'web' } })
        .decide()
        .map(({ type }) => type),
    ).toEqual(Array(3).fill('berth.run.unassigned'));
    expect(log.append(...runs.map(stopped)).decide()).toMatchObject([{ type: 'berth.service.removed' }]);
    expect(log.state.workloads.size).toBe(0);
  });
});

describe('a roll', () => {
  it('starts each replacement first, and stops the old replica once the new one has stayed up', () => {
    const { log, runs } = running();
    const { story, fewest } = obey(log.append(web({ command: ['v2'] })), runs);

    expect(story).toEqual(['start r2 n1', 'stop n1', 'start r2 n2', 'stop n2', 'start r2 n3', 'stop n3']);
    expect(fewest).toBe(3);
  });

  it.each([
    ['fill their nodes', { resources: { cpu: 8 } }],
    ['allow one on a node', { maxPerNode: 1 }],
    ['hold a port', { port: 8080 }],
  ])('stops one old replica at a time when they %s', (_, document) => {
    const { log, runs } = running(document);
    const { story, fewest } = obey(log.append(web({ ...document, command: ['v2'] })), runs);

    expect(story).toEqual(['stop n1', 'start r2 n1', 'stop n2', 'start r2 n2', 'stop n3', 'start r2 n3']);
    expect(fewest).toBe(2);
  });

  it('gets the room that it made, before a more senior job that waits', () => {
    const whole = { replicas: 1, resources: { cpu: 8 } };
    const { log, runs } = running(whole, [nodeReported('n1')]);
    log.append(jobSubmitted('build', { resources: { cpu: 8 }, priority: 1 }), web({ ...whole, command: ['v2'] }));
    expect(obey(log, runs).story).toEqual(['stop n1', 'start r2 n1']);
  });

  it('stops no replica for a version that would fit nowhere', () => {
    const { log, runs } = running();
    expect(obey(log.append(web({ resources: { cpu: 9 } })), runs).story).toEqual([]);
    expect(log.state.workloads.get('service/web').waiting.reason.code).toBe('neverFits');
  });

  it('halts when the new version keeps failing, and says why', () => {
    const { log, runs } = running();
    const unhealthy = (run) => crashed(run, { exitCode: undefined, message: 'Never turned healthy.' });
    const { story, fewest } = obey(log.append(web({ command: ['v2'] })), runs, unhealthy);

    expect(story).toEqual([
      ...Array(3).fill('start r2 n1'),
      'The roll to revision 2 stopped after 3 failures: web-test-6 failed on n1 (Never turned healthy). Revision 1 keeps running until the service is changed again.',
    ]);
    expect(fewest).toBe(3);
    expect(log.append(web()).decide()).toEqual([]);
  });

  it('fills the gap with the old version when it halts after making room', () => {
    const { log, runs } = running({ maxPerNode: 1 });
    const { story, fewest } = obey(log.append(web({ maxPerNode: 1, command: ['v2'] })), runs, crashed);

    expect([story[0], story.at(-1), fewest]).toEqual(['stop n1', 'start r1 n1', 2]);
  });
});

describe("a profile's new size", () => {
  const jvm = (memory) => profileApplied('jvm', { memory });
  const confirmed = ({ node, runId }, memory) => ({
    type: 'berth.run.resize-applied',
    node,
    data: { runId, limits: { cpuMillis: 1000, memoryBytes: bytes(memory) } },
  });
  const onOneNode = () => running({ replicas: 1, profile: 'jvm' }, [nodeReported('n1'), jvm('8Gi')]);
  const booked = (log) => log.state.nodes.get('n1').booked.memoryBytes;

  it('reaches running replicas, and the larger size stays booked until the agent confirms', () => {
    const {
      log,
      runs: [run],
    } = onOneNode();

    expect(only('run.resized', log.append(jvm('4Gi')).decide())).toMatchObject([
      {
        runId: run.runId,
        limits: { memoryBytes: bytes('4Gi') },
        reason: { message: 'Profile jvm changed: from 1 CPU and 8Gi to 1 CPU and 4Gi.' },
      },
    ]);
    expect(booked(log)).toBe(bytes('8Gi'));
    expect(booked(log.append(confirmed(run, '4Gi')))).toBe(bytes('4Gi'));
    log.append(jvm('12Gi')).decide();
    expect(booked(log.append(confirmed(run, '4Gi')))).toBe(bytes('12Gi'));
  });

  it('waits to cut a cap until the run uses less', () => {
    const {
      log,
      runs: [{ runId }],
    } = onOneNode();
    const using = (memory) => nodeReported('n1', { runs: [{ runId, memoryPeakBytes: bytes(memory) }] });

    expect(log.append(using('6Gi'), jvm('4Gi')).decide()).toEqual([]);
    expect(only('run.resized', log.append(using('3Gi')).decide())).toHaveLength(1);
  });

  it('is not asked for again and again when the agent keeps more', () => {
    const {
      log,
      runs: [run],
    } = onOneNode();
    log.append(jvm('4Gi')).decide();

    expect(log.append(confirmed(run, '6Gi')).decide()).toEqual([]);
    expect(booked(log)).toBe(bytes('6Gi'));
  });

  it('moves a replica whose node lacks the room', () => {
    const { log, runs } = onOneNode();
    expect(obey(log.append(nodeReported('n2', { memory: '32Gi' }), jvm('20Gi')), runs).story).toEqual([
      'start r1 n2',
      'stop n1',
    ]);
  });

  it('is void if the profile was edited after sizing decided', () => {
    const { log } = onOneNode();
    const size = (memory) => ({ cpuMillis: 1000, memoryBytes: bytes(memory) });
    const resized = (from) => ({
      type: 'berth.profile.resized',
      data: { profile: 'jvm', from: size(from), to: size('10Gi') },
    });

    expect(log.append(resized('6Gi')).decide()).toEqual([]);
    expect(only('run.resized', log.append(resized('8Gi')).decide())).toHaveLength(1);
    expect(log.append(jvm('8Gi')).decide()).toEqual([]);
  });
});

describe('maintenance', () => {
  it('keeps new work off a cordoned node, and leaves its runs alone', () => {
    const { log } = running();
    expect(log.append(asked('cordoned', 'n1')).decide()).toEqual([]);
    expect(nodesOf(log.append(jobSubmitted('build', { tasks: 2 })).decide())).toEqual(['n2', 'n3']);
  });

  it('drains a replica by starting its replacement first, and is done when the agent confirms', () => {
    const { log, runs } = running();
    const [replacement] = startAll(log.append(asked('drain-requested', 'n1', { deadlineMs: 60_000 })));

    expect(replacement).toMatchObject({ node: 'n2', index: 0 });
    expect(log.decideAt('2m')).toMatchObject([
      { type: 'berth.run.unassigned', data: { node: 'n1', reason: { code: 'drain' } } },
    ]);
    expect(log.append(stopped(runs[0])).decide()).toMatchObject([{ type: 'berth.node.drained' }]);
  });

  it('keeps a replica that has nowhere to go', () => {
    const { log } = running({ maxPerNode: 1 });
    log.append(asked('drain-requested', 'n1', { deadlineMs: 0 }));
    expect(log.decideAt('1h')).toMatchObject([
      { type: 'berth.workload.waiting', data: { reason: { code: 'maxPerNode' } } },
    ]);
  });

  it('lets a task run until the deadline, and then moves it at no cost to its retries', () => {
    const log = given(placement, [...threeNodes, jobSubmitted('build')]);
    const [run] = startAll(log);
    log.append(asked('drain-requested', 'n1', { deadlineMs: 60_000 }));

    expect(log.decideAt('59s')).toEqual([]);
    expect(unassigns(log.decideAt('1m'))).toHaveLength(1);
    expect(nodesOf(log.append(stopped(run)).decide())).toEqual(['n2']);
  });
});
