import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Thermometer } from './thermometer';

function readFrom(files: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'berth-sensors-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${text}\n`);
  }
  return new Thermometer(root).read();
}

it('reads the hottest plausible processor sensor', () => {
  const celsius = readFrom({
    'hwmon/hwmon0/name': 'nvme',
    'hwmon/hwmon0/temp1_input': '90000',
    'hwmon/hwmon1/name': 'coretemp',
    'hwmon/hwmon1/temp1_input': '61500',
    'hwmon/hwmon1/temp1_crit': '100000',
    'hwmon/hwmon1/temp2_input': '255000',
    'thermal/thermal_zone0/type': 'x86_pkg_temp',
    'thermal/thermal_zone0/temp': '58000',
  });
  expect(celsius).toBe(61.5);
});

it('gives no figure on a machine without sensors', () => {
  expect(readFrom({})).toBeUndefined();
});
