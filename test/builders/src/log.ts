import { parseDuration, type Draft } from '@berth/contracts';
import { beginFold, decidePass, foldEvent, type Decider } from '@berth/decider';

export const EPOCH_MS = Date.UTC(2026, 0, 1);

type Appendable = Draft | ((nowMs: number) => Draft);

/**
 * A log in memory with one decider following it, as the runtime would. Times are durations since the log began.
 *
 *     const log = given(placement, [nodeReported('n1'), jobSubmitted('build')]);
 *     expect(log.decideAt('1s')).toMatchObject([{ type: 'berth.run.assigned' }]);
 */
export function given<State>(decider: Decider<State>, events: Appendable[] = []) {
  let folded = beginFold(decider);
  let nowMs = EPOCH_MS;
  const history = [];

  const record = (draft: Draft, batch = undefined) => {
    const event = { ...draft, position: folded.position + 1, timeMs: nowMs, batch };
    history.push(event);
    foldEvent(decider, folded, event);
  };

  const log = {
    history,
    get state() {
      return folded.state;
    },
    get nowMs() {
      return nowMs;
    },
    /** Moves the clock to a duration, or a number of milliseconds, after the start. */
    at(time: string | number) {
      nowMs = EPOCH_MS + (typeof time === 'string' ? parseDuration(time) : time);
      return log;
    },
    append(...more: Appendable[]) {
      for (const event of more) record(typeof event === 'function' ? event(nowMs) : event);
      return log;
    },
    /** One pass. The events in `meanwhile` land between the decision and its append. */
    pass(...meanwhile: Appendable[]) {
      const { decisions = [], batch } = decidePass(decider, folded, nowMs) ?? {};
      log.append(...meanwhile);
      decisions.forEach((decision, index) => record(decision, index ? undefined : { ...batch, service: decider.name }));
      return decisions;
    },
    /** Passes until nothing more is due, and all that they decided. */
    decide() {
      const all = [];
      for (let passes = 0; passes < 1000; passes++) {
        const decisions = log.pass();
        if (decisions.length === 0) return all;
        all.push(...decisions);
      }
      throw new Error(`${decider.name} never stops deciding: ${JSON.stringify(all.slice(-4))}`);
    },
    decideAt: (time: string | number) => log.at(time).decide(),
    /** Forgets the state and folds the log again, as a service that starts with no snapshot does. */
    restart() {
      folded = beginFold(decider);
      for (const event of history) foldEvent(decider, folded, event);
      return log;
    },
  };
  return log.append({ type: 'berth.log.identified', data: { logId: 'test' } }, ...events);
}
