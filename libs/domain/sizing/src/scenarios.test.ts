import { deserialize, serialize } from 'node:v8';
import {
  bytes,
  EPOCH_MS,
  given,
  nodeReported,
  policyApplied,
  profileApplied,
  seeded,
  succeeded,
  times,
} from '@berth/builders';
import { formatTime, GiB, HOUR_MS, MiB, MINUTE_MS } from '@berth/contracts';
import { describe, expect, it } from 'vitest';
import { sizing } from '.';
import { classify, need } from './run';

/* Months in the life of one profile, on a host of 64Gi that it shares with an idle one. */

const jvm = (memory) => profileApplied('jvm', { memory, cpu: 8, slots: 2, sizing: { mode: 'auto' } });

function ci(restart, memory = '14Gi') {
  const log = given(sizing, [
    policyApplied({ sizing: { overhead: '512Mi' } }),
    nodeReported('host', { cpu: '32', memory: '64Gi' }),
    profileApplied('idle', { memory: '7Gi', slots: 2 }),
    jvm(memory),
  ]);
  const world = {
    size: { memoryBytes: bytes(memory), cpuMillis: 8000, slots: 2 },
    runs: [],
    changes: [],
    /** A run that is queued at `hour` and lasts 30 minutes. It fails if it needs more than the cap. */
    run(hour, needBytes, { waitMs = 0, peakBytes = needBytes, ...more } = {}) {
      const { memoryBytes, cpuMillis } = world.size;
      const isKilled = needBytes > memoryBytes;
      const outcome = {
        workload: 'build',
        profile: 'jvm',
        result: isKilled ? 'failed' : 'succeeded',
        queuedAt: formatTime(EPOCH_MS + hour * HOUR_MS),
        durationMs: 30 * MINUTE_MS,
        limits: { memoryBytes, cpuMillis },
        memoryPeakBytes: isKilled ? memoryBytes - 64 * MiB : peakBytes,
        oom: { killed: isKilled, ownLimit: isKilled, anyLimit: isKilled },
        cpu: { peakMillis: 6000, averageMillis: 4000 },
        ...more,
      };
      log.at(hour * HOUR_MS + waitMs + outcome.durationMs).append(succeeded('host', outcome));
      const runClass = classify({ oom: outcome.oom, peakBytes: outcome.memoryPeakBytes, capBytes: memoryBytes });
      world.runs.push({ ...outcome, hour, capBytes: memoryBytes, runClass });
    },
    look(hour) {
      restart(log);
      for (const { data } of log.decideAt(hour * HOUR_MS)) {
        world.changes.push({ hour, ...data, fromBytes: data.from.memoryBytes, toBytes: data.to.memoryBytes });
        world.size = data.to;
      }
    },
    edit(hour, memory) {
      // An unchanged figure is no edit, so the file names another first.
      log.at(hour * HOUR_MS).append(jvm('13Gi'), jvm(memory));
      world.size = { ...world.size, memoryBytes: bytes(memory) };
    },
    /** Runs two hours apart, with a look an hour after each. */
    pace(fromHour, count, needOf) {
      times(count, (i) => {
        world.run(fromHour + 2 * i, needOf(i));
        world.look(fromHour + 2 * i + 1);
      });
    },
    steps: () => world.changes.map(({ toBytes, revert }) => `${revert ? 'back to ' : ''}${toBytes / MiB}Mi`),
  };
  return world;
}

function settled(restart) {
  const world = ci(restart);
  world.run(0, bytes('13.5Gi'));
  world.pace(1, 180, () => 7 * GiB);
  return world;
}

function withFailures(restart, failures) {
  const world = settled(restart);
  failures.forEach(([groupId, branch, result = 'failed'], i) =>
    world.run(403 - failures.length + i, 7 * GiB, { groupId, branch, result }),
  );
  world.look(403);
  return world;
}

function expectRevertAndHold(world) {
  world.pace(404, 330, () => 7 * GiB);
  world.look(1119);
  expect(world.steps()).toEqual(['10752Mi', '8448Mi', 'back to 10752Mi']);
  expect(world.changes[2].hour).toBe(403);
  world.look(1121);
  expect(world.steps().slice(3)).toEqual(['8448Mi']);
}

function rareHeavyRuns(restart, every) {
  const world = ci(restart);
  for (let hour = 0; hour < 120 * 24; hour += 6) {
    times(3, (i) => {
      const needBytes = (world.runs.length + 1) % every === 0 ? 7 * GiB : 5 * GiB;
      world.run(hour + i, needBytes, { peakBytes: Math.max(needBytes, Math.floor(0.63 * world.size.memoryBytes)) });
    });
    world.look(hour + 3);
  }
  return world;
}

const ODD_ENDINGS = [
  { result: 'failed' },
  { result: 'timedOut' },
  { result: 'cancelled' },
  { result: 'lost', oom: undefined, memoryPeakBytes: undefined },
  { oom: undefined },
  { result: 'failed', oom: { killed: true, ownLimit: false, anyLimit: true } },
  { result: 'failed', oom: { killed: true, ownLimit: false, anyLimit: false } },
];

function randomDays(restart, seed) {
  const random = seeded(seed);
  const world = ci(restart);
  for (let hour = 0; hour < 90 * 24; hour += 3) {
    if (hour === 12 * 24 || hour === 70 * 24) world.edit(hour, '6Gi');
    times(2, (i) => {
      const [workload, needBytes] = random.pick([
        ...times(4, () => ['build', (random.chance(0.004) ? 8 : 5) * GiB]),
        ['cold-cache', (random.chance(0.02) ? 6.5 : 3) * GiB],
        ['light', GiB / 2],
      ]);
      const busyMillis = workload === 'build' && hour < 30 * 24 ? 7000 : 1500;
      const averageMillis = Math.min(busyMillis, world.size.cpuMillis);
      world.run(hour + i, needBytes, {
        workload,
        waitMs: random.below(300) * 1000,
        cpu: { averageMillis, peakMillis: averageMillis },
        branch: 'main',
        groupId: `${hour}-${i}`,
        ...(random.chance(0.05) && random.pick(ODD_ENDINGS)),
        ...(random.chance(0.002) && { result: 'failed', oom: { killed: true } }),
      });
    });
    // Once it has worked, this job only ever fails, and always on one branch.
    const rerun = { workload: 'docs', branch: 'broken', groupId: `${hour}`, result: hour ? 'failed' : 'succeeded' };
    if (hour % 12 === 0) world.run(hour + 2, GiB, { ...rerun, cpu: { averageMillis: 500 } });
    world.look(hour + 3);
  }
  return world;
}

/** Each job's window at `hour`, worked out apart from the decider. */
function windowsAt({ runs }, hour) {
  const hitCap = ({ runClass }) => runClass === 'met' || runClass === 'assumed';
  const counted = runs.filter(
    (run) => run.hour < hour && run.hour >= hour - 720 && (run.result !== 'cancelled' || hitCap(run)),
  );
  return [...new Set(counted.map(({ workload }) => workload))].map((workload) => {
    const job = counted.filter((run) => run.workload === workload);
    const from = job.filter(({ result }) => result === 'succeeded').at(-60)?.hour ?? 0;
    return job
      .filter((run) => run.hour >= from)
      .map((run) => ({
        ...run,
        demandBytes: hitCap(run) ? need(run.capBytes) : Math.min(need(run.memoryPeakBytes ?? 0), run.capBytes),
      }));
  });
}

function expectSafe(world, change, previousHour) {
  const { hour, from, to, fromBytes, toBytes, revert, reason } = change;
  const before = world.runs.filter((run) => run.hour < hour);
  if (toBytes > fromBytes) {
    expect(before.some((run) => run.runClass === 'met' && run.capBytes === fromBytes)).toBe(true);
    expect(toBytes).toBeLessThanOrEqual(Math.max(need(fromBytes), ...before.map(({ capBytes }) => capBytes)));
  }
  for (const window of toBytes < fromBytes ? windowsAt(world, hour) : []) {
    expect(toBytes).toBeGreaterThanOrEqual(Math.max(...window.map(({ demandBytes }) => demandBytes)));
    const sinceTrouble = window.slice(window.findLastIndex(({ runClass }) => runClass !== 'clear') + 1);
    const successes = sinceTrouble.filter(({ result }) => result === 'succeeded');
    expect(sinceTrouble.length === window.length || successes.length >= 3).toBe(true);
  }
  if (revert) expect(reason.evidence).toBe('metCap');
  else
    expect(hour - previousHour).toBeGreaterThanOrEqual(toBytes < fromBytes || to.cpuMillis < from.cpuMillis ? 24 : 1);
}

const fromSnapshot = (log) => Object.assign(log.state, deserialize(serialize(log.state)));

describe.each([
  ['without restarts', () => undefined],
  ['with a restart before every look', fromSnapshot],
])('a profile, %s,', { timeout: 240_000 }, (_, restart) => {
  it('steps down once its one heavy run has left the window', () => {
    const world = settled(restart);
    expect(world.steps()).toEqual(['10752Mi', '8448Mi']);
    expect(world.changes.map(({ hour }) => hour)).toEqual([120, 144]);
  });

  it('goes back when a run meets the lowered cap, and holds for 30 days', () => {
    const world = settled(restart);
    world.run(400, 9 * GiB);
    world.look(403);
    expectRevertAndHold(world);
  });

  it('does the same after three failures on two branches', () => {
    expectRevertAndHold(
      withFailures(restart, [
        ['1', 'a'],
        ['2', 'b'],
        ['3', 'a'],
      ]),
    );
  });

  it.each([
    [
      'share a branch',
      [
        ['1', 'a'],
        ['2', 'a'],
        ['3', 'a'],
      ],
    ],
    [
      'repeat an id',
      [
        ['1', 'a'],
        ['2', 'b'],
        ['1', 'a'],
      ],
    ],
    [
      'have a success between them',
      [
        ['1', 'a'],
        ['2', 'b'],
        ['3', 'a', 'succeeded'],
        ['4', 'a'],
      ],
    ],
  ])('stays lowered when the failures %s', (_, failures) => {
    expect(withFailures(restart, failures).steps()).toEqual(['10752Mi', '8448Mi']);
  });

  it('keeps room for a heavy run that comes every 30th time', () => {
    const world = ci(restart, '9Gi');
    world.pace(1, 480, (i) => bytes(i % 30 === 0 ? '7680Mi' : '3Gi'));
    expect(world.steps()).toEqual([]);
  });

  it.each([37, 100, 250])('pays for a heavy run in every %i with few kills, each soon undone', (every) => {
    const { size, runs, changes } = rareHeavyRuns(restart, every);
    const kills = runs.filter(({ runClass }) => runClass === 'met');
    expect(size.memoryBytes).toBeLessThanOrEqual(9 * GiB);
    expect(kills.length).toBeLessThanOrEqual(5);
    expect(kills.length).toBeGreaterThanOrEqual(every === 37 ? 0 : 1);
    expect(changes.filter(({ fromBytes, toBytes }) => toBytes > fromBytes)).toHaveLength(kills.length);

    for (const kill of kills) {
      const lowering = changes.findLast(({ hour }) => hour <= kill.hour);
      const [undoing, ...later] = changes.filter(({ hour }) => hour > kill.hour);
      expect(lowering.fromBytes).toBeGreaterThan(kill.capBytes);
      expect(undoing).toMatchObject({ revert: true, toBytes: lowering.fromBytes });
      expect(undoing.hour - kill.hour).toBeLessThanOrEqual(6);
      expect(later.filter(({ hour, toBytes }) => hour <= kill.hour + 720 && toBytes < undoing.toBytes)).toEqual([]);
    }
  });

  it('makes only safe changes, of every kind, over random days', () => {
    const kinds = new Set();
    for (const seed of [1, 2, 3, 4]) {
      const world = randomDays(restart, seed);
      world.changes.forEach((change, i) => {
        expectSafe(world, change, world.changes[i - 1]?.hour ?? -Infinity);
        const { from, to, fromBytes, toBytes, revert } = change;
        if (toBytes !== fromBytes) kinds.add(revert ? 'revert' : toBytes > fromBytes ? 'raise' : 'lowering');
        if (to.slots !== from.slots) kinds.add('slots');
        if (to.cpuMillis !== from.cpuMillis) kinds.add('cpus');
      });
    }
    expect([...kinds].sort()).toEqual(['cpus', 'lowering', 'raise', 'revert', 'slots']);
  });
});

it('decides the same when it starts again from the log alone', () => {
  let looks = 0;
  const fromLog = (log) => ++looks % 25 === 0 && log.restart();
  expect(randomDays(fromLog, 5).changes).toEqual(randomDays(() => undefined, 5).changes);
});
