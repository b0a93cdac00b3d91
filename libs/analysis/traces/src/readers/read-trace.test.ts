import { GiB, KiB, MiB } from '@berth/contracts';
import { describe, expect, it } from 'vitest';
import { readTrace } from '..';

const read = (...lines) => readTrace({ file: 't', text: lines.join('\n') });
const tabbed = (...lines) => read(...lines.map((line) => line.replaceAll('|', '\t')));

describe('a table of runs', () => {
  const HEADER = 'job,input,submit_ms,finish_ms,runtime_ms,requested_mib,peak_kib';
  const times = { submitMs: 1000, finishMs: 1_234_000, runtimeMs: 500 };

  it.each([
    ['plain', HEADER, 'align,s1,1000,1234000,500,4096,20480'],
    ['with thousands', HEADER, 'align,s1,"1,000","1,234,000",500,"4,096","20,480.00"'],
    ['from a German spreadsheet', HEADER.replaceAll(',', ';'), 'align;s1;1.000;1.234.000;500,0;4.096;20.480,00'],
    ['with spaces and exponents', HEADER.toUpperCase(), 'align,s1,1 000,1.234E+06,500.0,4\u202f096,2.048e4'],
  ])('reads the same %s', (_, ...lines) => {
    const run = { job: 'align', inputKey: 's1', ...times, requestedBytes: 4 * GiB, peakBytes: 20 * MiB };
    expect(read(...lines).runs).toEqual([run]);
  });

  it('leaves out a run with no peak, and keeps one with no request', () => {
    const { runs, unusable } = read(HEADER, 'a,,0,9,,,N/A', 'b,,0,9,,,1');
    expect(runs).toEqual([{ job: 'b', submitMs: 0, finishMs: 9, runtimeMs: 9, peakBytes: KiB }]);
    expect(unusable).toEqual([{ job: 'a', outOfMemory: false }]);
  });

  it.each([
    ['a,s,0,9,1,4.096,1', 't:2: requested_mib: must be a whole number of MiB, not "4.096"'],
    ['a,s,0,9,1,1,-5', 't:2: peak_kib: must be a whole number of KiB, not "-5"'],
    ['a,s,0,9,1,1,1e99', 't:2: peak_kib: must be'],
    ['a,s,0,9e15,1,1,1', 't:2: finish_ms: must be'],
    ['a,s,0,9000000000000000,1,1,1', 't:2: finish_ms: must be'],
    ['a,s,9,0,1,1,1', 't:2: finish_ms: is 0, which is before its submit_ms of 9'],
    [',s,0,9,1,1,1', 't:2: job: is empty'],
  ])('names the line and the cause for %s', (row, message) => {
    expect(() => read(HEADER, row)).toThrow(message);
  });
});

describe('a Nextflow trace', () => {
  const HEADER = 'task_id|name|status|exit|submit|duration|realtime|peak_rss|rchar';
  const submitted = (...dates) => tabbed(HEADER, ...dates.map((date) => `1|A|COMPLETED|0|${date}|1s|1s|1 MB|0`));
  const submitMs = Date.UTC(2026, 2, 14, 15, 9);
  const run = { job: 'QC:ALIGN', inputKey: 's (1)', submitMs, finishMs: submitMs + 205_000, runtimeMs: 16_200 };

  it('reads units, and counts the tasks that were killed', () => {
    const { runs, unusable } = tabbed(
      HEADER,
      '1|QC:ALIGN (s (1))|COMPLETED|0|2026-03-14 15:09:00.000|3m 25s|16.2s|1.5 GB|40 MB',
      '2|QC:ALIGN (s2)|FAILED|137|2026-03-14 15:09:00.000|1s|1s|-|-',
      '3|QC:SORT|ABORTED|-|-|-|-|-|-',
    );
    expect(runs).toEqual([{ ...run, peakBytes: 1.5 * GiB, inputBytes: 40 * MiB }]);
    expect(unusable.map(({ outOfMemory }) => outOfMemory)).toEqual([true, false]);
  });

  it('reads raw figures', () => {
    const { runs } = tabbed(
      'process|tag|status|memory|submit|complete|realtime|peak_rss',
      `QC:ALIGN|s (1)|CACHED|${2 * GiB}|${submitMs}|${submitMs + 205_000}|16200|4096`,
    );
    expect(runs).toEqual([{ ...run, peakBytes: 4096, requestedBytes: 2 * GiB }]);
  });

  it.each(['2026-03-14T16:09:00+01:00', '3/14/2026 3:09 PM', '14/03/26 15:09', '14.03.2026 15:09:00,0'])(
    'reads the time %s',
    (date) => expect(submitted(date).runs[0].submitMs).toBe(submitMs),
  );

  it.each([[['09:00.0']], [['46095.63']], [['1.7735E+12']], [['3/4/2026 15:09', '4/4/2026 15:09']]])(
    'refuses the times %j, which have lost their meaning',
    (dates) => expect(() => submitted(...dates)).toThrow(/t:2: submit: must be a time with its year first/),
  );

  it('takes names that look the same for one job', () => {
    const rows = ['é (a)', 'e\u0301\u00a0(b)'].map((name) => `1|${name}|COMPLETED|0|${submitMs}|1s|1s|1 MB|0`);
    expect(tabbed(HEADER, ...rows).runs.map(({ job }) => job)).toEqual(['é', 'é']);
  });

  it('refuses a status that it does not know', () => {
    expect(() => tabbed(HEADER, `1|A|done|0|${submitMs}|1s|1s|1 MB|0`)).toThrow(/t:2: status: must be .* not "done"/);
  });

  it('names the field that it lacks', () => {
    expect(() => tabbed('task_id|name|submit', '1|A|0')).toThrow('has no column for peak_rss');
  });
});

describe('Berth’s events', () => {
  const times = { startedAt: '1970-01-01T00:00:01Z', finishedAt: '1970-01-01T00:00:03Z' };
  const finished = (data) =>
    JSON.stringify({
      type: 'berth.run.finished',
      data: { runId: 'r', workload: 'w', result: 'succeeded', ...times, ...data },
    });

  it('give the outcomes that succeeded with a peak', () => {
    const { runs, unusable } = read(
      '{"type":"berth.node.lost","data":{}}',
      finished({ memoryPeakBytes: 5, limits: { memoryBytes: 9 }, inputBytes: 7 }),
      finished({ result: 'failed', memoryPeakBytes: 9, oom: { killed: true } }),
    );
    expect(runs).toMatchObject([{ job: 'w', peakBytes: 5, requestedBytes: 9, inputBytes: 7, runtimeMs: 2000 }]);
    expect(unusable).toEqual([{ job: 'w', outOfMemory: true }]);
  });

  it.each([
    ['{"type":"berth.run.fini', 't:2: is not an event'],
    [finished({ memoryPeakBytes: '1Gi' }), 't:2: data.memoryPeakBytes: must be a number'],
  ])('name the line of %s', (line, message) => {
    expect(() => read(finished({}), line)).toThrow(message);
  });
});
