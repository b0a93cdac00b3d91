import { times } from '@berth/builders';
import { GiB, HOUR_MS, MiB } from '@berth/contracts';
import { expect, it } from 'vitest';
import { assess, assessmentPage } from '.';

function traceOf(fields = {}, unusable = []) {
  const runs = times(20, (hour) => ({
    ...{ job: 'align', submitMs: hour * HOUR_MS, finishMs: (hour + 1) * HOUR_MS, runtimeMs: HOUR_MS },
    ...{ requestedBytes: 16 * GiB, peakBytes: 7 * GiB, ...fields },
  }));
  return { file: 't.csv', runs, unusable };
}

it('advises by the chosen policy', () => {
  const advised = (policy) => assess([traceOf()], policy).advice[0].memoryBytes / MiB;
  expect([advised('asked'), advised('steady')]).toEqual([16_384, 8448]);
  expect(advised('tight') / 7168).toBeCloseTo(1.01, 1);
});

it('advises from all of a long trace, and not only from its end', () => {
  const [run] = traceOf().runs;
  const runs = times(3000, (index) => ({ ...run, finishMs: HOUR_MS + index, peakBytes: (index < 2000 ? 7 : 1) * GiB }));
  expect(assess([{ file: 't.csv', runs, unusable: [] }], 'tight').advice[0].memoryBytes).toBeGreaterThan(7 * GiB);
});

it('compares all the policies unless one is chosen', () => {
  const { asked, steady, tight } = assess([traceOf()]).scores;
  expect([asked.wasteGiBHours, steady.wasteGiBHours]).toEqual([20 * 9, 10 * 9 + 10 * 5]);
  expect(tight.wasteGiBHours).toBeLessThan(15);
  expect(assess([traceOf()], 'tight').scores).toEqual({ asked, tight });
});

it.each(['asked', 'steady', 'tight'])(
  'advises under %s without requests, and says what it cannot compute',
  (policy) => {
    const { advice, scores, notes } = assess([traceOf({ requestedBytes: undefined })], policy);
    expect(advice[0].memoryBytes).toBeGreaterThan(7 * GiB);
    expect(scores).toBeUndefined();
    expect(notes).toEqual([expect.stringContaining('Waste and kills cannot be computed')]);
  },
);

it('replays each file alone, and advises from them all', () => {
  const [one, two] = [assess([traceOf()]), assess([traceOf(), traceOf()])];
  expect(two.scores.tight.wasteGiBHours).toBeCloseTo(2 * one.scores.tight.wasteGiBHours);
  expect(two.advice).toMatchObject([{ runs: 40 }]);
});

it('counts a run that is listed again once, and warns of a job that was killed', () => {
  const { runs, notes } = assess([traceOf({ id: 'same' }, [{ job: 'align', outOfMemory: true }])]);
  expect(runs).toBe(1);
  expect(notes.join()).toMatch(/may need more than is advised: align.*Counted once: 19 runs/);
});

it('refuses files with no usable run', () => {
  expect(() => assess([{ file: 't.csv', runs: [], unusable: [] }])).toThrow('t.csv: has no run that succeeded');
});

it('draws each peak, marks a kill, and keeps names as text', () => {
  const trace = traceOf({ job: '<img src="x">' });
  trace.runs[19].peakBytes = 9 * GiB;
  const html = assessmentPage(assess([trace]));
  expect([html.match(/<circle/g).length, html.match(/class="kill"/g).length]).toEqual([19, 1]);
  expect(html).not.toContain('<img');
});
