import {
  chmodSync,
  chownSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { BERTH_VERSION } from '@berth/contracts';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { builtProgram, spawnBerth } from '../support/program';

const folder = mkdtempSync(join(tmpdir(), 'berth-compiled-'));
const cache = join(folder, 'cache');
const compiled = join(cache, `compiled-${process.geteuid!()}`);
/** An installation that differs only in its version, and not in its length. */
const otherProgram = join(folder, 'other/dist/berth.cjs');
const OTHER_VERSION = BERTH_VERSION.replace(/\d/g, '9');
const NOBODY = 65_534;

let file: string;
/** Its compiled code, by which a test can tell whether a file was used. */
let otherCode: Buffer;

async function version(env: NodeJS.ProcessEnv = {}, program = builtProgram): Promise<string> {
  const { code, stdout, stderr } = await spawnBerth(['--version'], { program, env: { BERTH_CACHE: cache, ...env } })
    .finished;
  expect([code, stderr]).toEqual([0, '']);
  return stdout.trim();
}

beforeAll(async () => {
  const bundle = readFileSync(join(dirname(builtProgram), 'chunks/berth.js'), 'latin1');
  cpSync(builtProgram, otherProgram);
  mkdirSync(join(otherProgram, '../chunks'));
  writeFileSync(
    join(otherProgram, '../chunks/berth.js'),
    bundle.replaceAll(`"${BERTH_VERSION}"`, `"${OTHER_VERSION}"`),
  );

  await version({}, otherProgram);
  otherCode = readFileSync(join(compiled, readdirSync(compiled)[0]));
  rmSync(cache, { recursive: true });
  await version();
  file = join(compiled, readdirSync(compiled)[0]);
});

beforeEach(() => {
  rmSync(cache, { recursive: true });
  mkdirSync(compiled, { recursive: true, mode: 0o700 });
  writeFileSync(file, otherCode, { mode: 0o600 });
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

it('starts from the code that it kept', async () => {
  expect(await version()).toBe(OTHER_VERSION);
});

it('starts from the same code as dist/berth.js', async () => {
  expect(await version({}, join(dirname(builtProgram), 'berth.js'))).toBe(OTHER_VERSION);
});

it("takes neither another build's code, nor that of a Node with other options", async () => {
  expect(await version({ NODE_OPTIONS: '--no-deprecation' })).toBe(BERTH_VERSION);
  rmSync(compiled, { recursive: true });
  expect([await version({}, otherProgram), await version()]).toEqual([OTHER_VERSION, BERTH_VERSION]);
  expect(readdirSync(compiled).map((name) => statSync(join(compiled, name)).mode & 0o777)).toEqual([0o600, 0o600]);
});

it.each([
  ['empty', () => Buffer.alloc(0)],
  ['cut short', () => otherCode.subarray(0, 100_000)],
  ['zeroed in the middle', () => Buffer.from(otherCode).fill(0, 100_000, 104_096)],
])('replaces a file that is %s', async (_, damaged) => {
  writeFileSync(file, damaged());
  const { ino } = statSync(file);
  expect(await version()).toBe(BERTH_VERSION);
  expect(statSync(file).ino).not.toBe(ino);
});

it('neither reads nor writes in a folder that others may write in', async () => {
  chmodSync(compiled, 0o777);
  expect(await version()).toBe(BERTH_VERSION);
  expect(readFileSync(file).equals(otherCode)).toBe(true);
});

it.for(['file', 'folder', 'cache'] as const)("takes nothing if the %s is another user's", async (which, { skip }) => {
  skip(process.geteuid!() !== 0, 'only root can give a file away');
  chownSync({ file, folder: compiled, cache }[which], NOBODY, NOBODY);
  expect(await version()).toBe(BERTH_VERSION);
});

it('says nothing where it cannot keep any', async () => {
  expect(await version({ BERTH_CACHE: join(file, 'below-a-file') })).toBe(BERTH_VERSION);
});
