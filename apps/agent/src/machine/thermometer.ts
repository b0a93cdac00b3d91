import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SECOND_MS } from '@berth/contracts';

/** Only the processor's sensors: reading a disk's can wake it. */
const PROCESSOR = /coretemp|k10temp|zenpower|x86_pkg_temp|cpu|soc/i;
const READING_LASTS_MS = 2 * SECOND_MS;
const PLAUSIBLE_C = { min: 1, max: 150 };

/** The temperature of the hottest processor sensor, on a machine that has any. */
export class Thermometer {
  private readonly sensors: string[];
  private last?: { celsius: number | undefined; atMs: number };

  constructor(sysClass = '/sys/class') {
    this.sensors = [
      ...findSensors(join(sysClass, 'hwmon'), 'name', /^temp\d+_input$/),
      ...findSensors(join(sysClass, 'thermal'), 'type', /^temp$/),
    ];
  }

  read(): number | undefined {
    if (!this.last || performance.now() - this.last.atMs > READING_LASTS_MS) {
      const readings = this.sensors
        .map((sensor) => Number(readText(sensor)) / 1000)
        .filter((celsius) => celsius >= PLAUSIBLE_C.min && celsius <= PLAUSIBLE_C.max);
      this.last = { celsius: readings.length > 0 ? Math.max(...readings) : undefined, atMs: performance.now() };
    }
    return this.last.celsius;
  }
}

function findSensors(root: string, nameFile: string, sensorFile: RegExp): string[] {
  return (existsSync(root) ? readdirSync(root) : [])
    .map((device) => join(root, device))
    .filter((device) => PROCESSOR.test(readText(join(device, nameFile))))
    .flatMap((device) => readdirSync(device).flatMap((file) => (sensorFile.test(file) ? join(device, file) : [])));
}

/** A sensor that is asleep or unplugged fails to read. */
function readText(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
