import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readStat } from '@berth/proc';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ProcessTable } from './process-table';
import { MARK_VARIABLE } from './run-mark';

it('finds the mark of a new process that showed none when it was first listed', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const mark = `late${process.pid}`;
  const script = `read go; ${MARK_VARIABLE}=${mark} exec /bin/sh -c 'echo marked; read stop'`;
  const child = spawn('/bin/sh', ['-c', script], { env: {} });
  onTestFinished(() => void child.kill());
  const table = new ProcessTable();
  table.readMarksSince(readStat(child.pid).startTicks);
  table.refresh();
  expect(table.find('mark', mark)).toEqual([]);

  child.stdin.write('\n');
  await once(child.stdout, 'data');
  vi.advanceTimersByTime(100);
  table.refresh();

  expect(table.find('mark', mark)).toMatchObject([{ pid: child.pid }]);
});
