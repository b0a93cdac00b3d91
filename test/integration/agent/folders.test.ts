import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Bench, shell, until, useBus } from './bench';

useBus();

/** Without its capabilities, root is bound by permissions as any user is. */
const under = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : [];

it('removes read-only folders under an agent that is not root, and changes nothing that they link to', async (test) => {
  test.skip(spawnSync('env', [...under, 'true']).status !== 0, '`setpriv` cannot drop root’s capabilities here');
  const bench = new Bench();
  const [folder, file] = [bench.file('folder'), bench.file('file')];
  mkdirSync(folder, { mode: 0o500 });
  writeFileSync(file, '', { mode: 0o400 });
  await bench.spawn({ under });

  const litter = `mkdir -p a/b "a/$(printf '\\377')/c"; touch a/b/f; ln -s ${folder} a/soft; ln ${file} a/hard`;
  const lock = 'chmod 0 a/b; chmod 500 a/"$(printf "\\377")" a .; ! touch probe';
  const outcome = await bench.run('r', shell(`set -e; ${litter}; ${lock}`), { workdir: undefined });
  expect(outcome).toMatchObject({ result: 'succeeded' });
  const work = join(bench.directoryOf('r'), 'work');
  await until(() => !existsSync(work));
  expect([folder, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o500, 0o400]);

  // As an agent leaves it that dies before the removal.
  await bench.agent.stop();
  spawnSync('sh', ['-c', 'mkdir -p "$0/a/b" && chmod -R 500 "$0"', work]);
  await bench.spawn({ under });
  await until(() => !existsSync(work));
});
