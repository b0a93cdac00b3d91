import { assigns, given, jobSubmitted, nodeReported, profileApplied } from '@berth/builders';
import { describe, expect, it } from 'vitest';
import { slotAccount } from '../ledger/accounts';
import { placement } from '../placement';
import { closedGate } from '../queue/gates';
import { kindOf } from '../workloads/kinds';
import { Placer } from './placer';
import { Plan } from './plan';

/** A plan in which nothing has been decided yet, and asks of any size for a job whose tasks each want a node of their own. */
function planned(slots = 10) {
  const { state, nowMs } = given(placement, [
    nodeReported('n1'),
    nodeReported('n2'),
    profileApplied('ranks', { cpu: 1, slots }),
    jobSubmitted('train', { tasks: 3, profile: 'ranks', maxPerNode: 1 }),
  ]);
  const workload = state.workloads.get('job/train');
  const spec = kindOf(workload).specOf(state, workload);
  const ask = (...indexes) => ({
    spec,
    starts: indexes.map((index) => ({ index, attempt: 1, queuedAtMs: 0, title: 'It' })),
  });
  const plan = new Plan(state, nowMs);
  return { plan, placer: new Placer(plan), ask };
}

describe('an ask of several starts', () => {
  it('is placed whole', () => {
    const { plan, placer, ask } = planned();
    expect(placer.place(ask(0, 1))).toBeUndefined();
    expect(assigns(plan.commit())).toMatchObject([{ node: 'n1' }, { node: 'n2' }]);
  });

  it('leaves no trace if one of them finds no node', () => {
    const { plan, placer, ask } = planned();
    expect(placer.place(ask(0, 1, 2))).toMatchObject({ reason: { code: 'maxPerNode' } });
    expect([plan.commit(), plan.fleet.get('n1').runs, plan.leftIn(slotAccount(plan.state, 'ranks'))]).toEqual([
      [],
      0,
      10,
    ]);

    const untouched = planned();
    placer.place(ask(0, 1));
    untouched.placer.place(untouched.ask(0, 1));
    expect(plan.commit()).toEqual(untouched.plan.commit());
  });

  it('needs a slot for each', () => {
    const { plan, ask } = planned(1);
    expect([closedGate(ask(0), plan), closedGate(ask(0, 1), plan)]).toMatchObject([
      undefined,
      { reason: { code: 'noSlot' } },
    ]);
  });
});

it('undoes an attempt that succeeded inside one that fails, and nothing from before', () => {
  const { plan, placer, ask } = planned();
  placer.place(ask(0));
  plan.attempt(() => {
    plan.hold({ type: 'pause', node: 'n1', untilMs: Infinity });
    return placer.place(ask(1)) ?? placer.place(ask(2));
  });

  expect(assigns(plan.commit())).toMatchObject([{ index: 0, node: 'n1' }]);
  expect(['n1', 'n2'].map((id) => plan.fleet.get(id))).toMatchObject([{ runs: 1, paused: false }, { runs: 0 }]);
});
