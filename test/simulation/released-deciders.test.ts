import { jobSubmitted, nodeReported, runFinished, runStarted } from '@berth/builders';
import { MINUTE_MS } from '@berth/contracts';
import { beginFold, decidePass, foldEvent } from '@berth/decider';
import { placement } from '@berth/placement';
import { loadReleased, verify, whatIf } from '@berth/replay';
import { expect, it } from 'vitest';
import { stored } from './recorded';

const { decider: released } = await loadReleased('placement', 3);
/** Stands for the release after the live one, so that the log has two versions whatever the live version is. */
const next = { ...placement, version: placement.version + 1 };

/** A log in which each decider in turn starts on the history so far, and places some jobs. */
function logOf(...deciders) {
  const events = [];
  let nowMs = Date.UTC(2026, 0, 1);
  const append = (draft, batch = undefined) => {
    const made = typeof draft === 'function' ? draft(nowMs) : draft;
    events.push(JSON.parse(JSON.stringify({ ...made, position: events.length + 1, timeMs: nowMs, batch })));
  };
  append({ type: 'berth.log.identified', data: { logId: 'sim' } });
  for (const node of ['n1', 'n2', 'n3']) append(nodeReported(node));
  for (const decider of deciders) {
    const folded = beginFold(decider);
    const decide = () => {
      for (const event of events.slice(folded.position)) foldEvent(decider, folded, event);
      const { decisions = [], batch } = decidePass(decider, folded, nowMs) ?? {};
      decisions.forEach((each, index) => append(each, index ? undefined : { ...batch, service: 'placement' }));
      return decisions;
    };
    for (let job = 0; job < 5; job++) {
      append(jobSubmitted('build', { tasks: 3 }, `build-${events.length}`));
      const runs = decide().map(({ data }) => data);
      for (const run of runs) append(runStarted(run));
      nowMs += MINUTE_MS;
      for (const run of runs) append(runFinished(run));
      decide();
    }
  }
  return events;
}

it.each([undefined, 3])('checks each batch with the decider of its version (trail %s)', async (trail) => {
  const history = stored(logOf(released, next, released, next));
  const { services, unchecked, difference } = await verify(history, { deciders: { placement: next }, trail });
  expect([difference, unchecked]).toEqual([undefined, []]);
  expect(services.placement).toEqual({ batches: 40, decisions: 80, skipped: 0 });
});

it('finds an altered decision of a released version', async () => {
  const events = logOf(released, next);
  const assign = events.find(({ type }) => type === 'berth.run.assigned');
  assign.data.node = 'n9';
  const { difference } = await verify(stored(events), { deciders: { placement: next } });
  expect(difference).toMatchObject({ position: assign.position, batch: { version: 3 }, field: { path: 'data.node' } });
});

it('does not run a decider that made no batch', async () => {
  const broken = { ...next, evolve: () => expect.unreachable() };
  const { services } = await verify(stored(logOf(released)), { deciders: { placement: broken }, trail: 3 });
  expect(services.placement.batches).toBe(10);
});

it('tries settings on the history of another version, and says that the rules differ too', async () => {
  const tried = (events, strategy) =>
    whatIf(stored(events), { policy: { placement: { strategy } }, profiles: new Map() }, { limit: 1 });
  const caveat = expect.stringContaining('may come from the upgrade');
  const older = logOf({ ...released, version: 2 });

  expect(await tried(older, 'spread')).toMatchObject({ parting: null, differences: { total: 0 } });
  expect((await tried(older, 'pack')).assumptions).toContainEqual(caveat);
  const current = await tried(logOf(placement), 'pack');
  expect(current.parting).not.toBeNull();
  expect(current.assumptions).not.toContainEqual(caveat);
});
