import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { UnreachableError } from '@berth/contracts';

export interface ToolOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  input?: string;
  /** An open file that the tool gets as its descriptor 3. */
  descriptor?: number;
}

/** Runs a program to its end. It is silent unless it fails, when the error quotes what it last printed. */
export async function runTool(command: string, args: string[], options: ToolOptions = {}): Promise<void> {
  const { input, descriptor, ...rest } = options;
  const child = spawn(command, args, { ...rest, stdio: ['pipe', 'pipe', 'pipe', descriptor ?? 'ignore'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-2000)));
  }
  // A tool that ends without reading its input says why in its exit code.
  child.stdin?.on('error', () => undefined).end(input);
  await once(child, 'close');
  if (child.exitCode !== 0) throw new UnreachableError({ problem: `${basename(command)} failed:\n${output.trim()}` });
}
