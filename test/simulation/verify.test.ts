import { placement } from '@berth/placement';
import { verify } from '@berth/replay';
import { expect, it } from 'vitest';
import { faultyHistory, stored } from './recorded';

const events = faultyHistory(6);
const starts = events.filter(({ batch }) => batch);
const isAssign = ({ type }) => type === 'berth.run.assigned';

function verifyChanged(change: (copy) => void) {
  const copy = structuredClone(events);
  change(copy);
  return verify(stored(copy));
}

it('computes every batch of every service again, however far back it was decided from', async () => {
  expect(starts.some(({ position, batch }) => position - batch.position > 20)).toBe(true);
  for (const trail of [undefined, 5]) {
    const { services, difference } = await verify(stored(events), { trail });
    expect(difference).toBeUndefined();
    for (const [name, tally] of Object.entries(services)) {
      const sizes = starts.filter(({ batch }) => batch.service === name).map(({ batch }) => batch.size);
      expect(tally).toEqual({ batches: sizes.length, decisions: sizes.reduce((a, b) => a + b, 0), skipped: 0 });
    }
  }
});

it('shows the first decision that was altered, and the field', async () => {
  const [, first, second] = events.filter(isAssign);
  const { difference } = await verifyChanged((copy) => {
    for (const { position } of [first, second]) copy[position - 1].data.limits.memoryBytes = 7;
  });
  expect(difference).toMatchObject({
    position: first.position,
    batch: { service: 'placement' },
    field: { path: 'data.limits.memoryBytes', recorded: 7, computed: first.data.limits.memoryBytes },
  });
});

it('notices a decision that is missing, one too many, and one that no service made', async () => {
  const { position, batch } = starts.find((start) => start.batch.size > 1);
  const last = position + batch.size - 1;

  const short = await verifyChanged((copy) => copy[position - 1].batch.size--);
  expect(short.difference).toEqual({ position: last, batch: expect.anything(), computed: expect.anything() });
  const cut = await verify(stored(events.slice(0, last - 1)));
  expect(cut.difference).toMatchObject({ position: last, computed: { type: events[last - 1].type } });
  const long = await verifyChanged((copy) => copy[position - 1].batch.size++);
  expect(long.difference).toMatchObject({ position: last + 1, computed: undefined });
  const stray = await verifyChanged((copy) => delete copy[position - 1].batch);
  expect(stray.difference).toEqual({ position, recorded: expect.anything() });
});

it('compares the facts of a decision, and not the wording or the figures of its reason', async () => {
  const { position } = events.find(isAssign);
  const reworded = await verifyChanged((copy) =>
    Object.assign(copy[position - 1].data.reason, { message: 'An older wording.', searched: 7 }),
  );
  expect(reworded.difference).toBeUndefined();

  for (const fact of ['code', 'stopsFirst']) {
    const { difference } = await verifyChanged((copy) => (copy[position - 1].data.reason[fact] = 'other'));
    expect(difference).toMatchObject({ position, field: { path: `data.reason.${fact}` } });
  }
});

it('says which batches it has no decider for, and checks the others', async () => {
  const [first, second] = starts.filter(isAssign);
  const { services, unchecked, difference } = await verifyChanged((copy) => {
    for (const { position } of [first, second]) copy[position - 1].batch.version = 0;
  });
  expect(difference).toBeUndefined();
  expect(services.placement.skipped).toBe(2);
  expect(unchecked).toEqual([{ service: 'placement', version: 0, batches: 2, first: first.position }]);
});

it('uses the deciders that it is given', async () => {
  const idle = { ...placement, decide: () => [] };
  const { difference } = await verify(stored(events), { deciders: { placement: idle } });
  expect(difference.position).toBe(starts.find(({ batch }) => batch.service === 'placement').position);
});
