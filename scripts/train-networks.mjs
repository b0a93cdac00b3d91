// `npm run networks` trains the networks that `learned` follows unless it is given one, with the built program.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from './checkout.mjs';

const folder = mkdtempSync(join(tmpdir(), 'berth-networks-'));
const lines = [];
for (const law of ['pareto', 'dolly']) {
  for (const mode of ['coded', 'replicated']) {
    for (const load of [0.3, 0.5, 0.7, 0.9]) {
      const file = join(folder, `${lines.length}.json`);
      const args = ['train', '--law', law, '--mode', mode, '--load', String(load), '--out', file];
      execFileSync(process.execPath, [program, ...args], { stdio: 'inherit' });
      lines.push(JSON.stringify({ law, mode, load, network: JSON.parse(readFileSync(file, 'utf8')).network }));
    }
  }
}
rmSync(folder, { recursive: true });
writeFileSync(new URL('../libs/domain/redundancy/src/networks.json', import.meta.url), `[\n${lines.join(',\n')}\n]\n`);
