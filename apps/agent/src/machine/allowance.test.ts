import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { groupLimits } from './allowance';

function mountWith(files: Record<string, string>): string {
  const mount = mkdtempSync(join(tmpdir(), 'berth-cgroup-'));
  onTestFinished(() => rmSync(mount, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(mount, name)), { recursive: true });
    writeFileSync(join(mount, name), `${text}\n`);
  }
  return mount;
}

it('takes the tightest limits on the way to the root, from the delegated group if there is one', () => {
  const mount = mountWith({
    'a.slice/cpu.max': '150000 100000',
    'a.slice/memory.max': '9000',
    'a.slice/b.service/cpu.max': '400000 100000',
    'a.slice/b.service/memory.high': '8000',
    'a.slice/b.service/agent/cpu.max': 'max 100000',
    'a.slice/b.service/agent/memory.max': 'max',
    'a.slice/runs/cpu.max': '25000 50000',
  });
  const membership = '0::/a.slice/b.service/agent\n';
  expect(groupLimits(membership, mount)).toEqual({ cpuMillis: 1500, memoryBytes: 8000 });
  expect(groupLimits(membership, mount, join(mount, 'a.slice/runs'))).toEqual({ cpuMillis: 500, memoryBytes: 9000 });
  expect(groupLimits('0::/other\n', mount)).toEqual({ cpuMillis: Infinity, memoryBytes: Infinity });
});

it('reads version 1, also in a container that sees its own group as the root', () => {
  const mount = mountWith({
    'cpu/cpu.cfs_quota_us': '250000',
    'cpu/cpu.cfs_period_us': '100000',
    'cpu/docker/cpu.cfs_quota_us': '-1',
    'cpu/docker/cpu.cfs_period_us': '100000',
    'memory/memory.limit_in_bytes': '7000',
  });
  const membership = '5:cpuset:/\n4:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f\n0::/\n';
  expect(groupLimits(membership, mount)).toEqual({ cpuMillis: 2500, memoryBytes: 7000 });
});
