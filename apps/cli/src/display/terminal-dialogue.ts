import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import type { Dialogue } from '@berth/launcher';
import { say } from './terminal';

/** With nobody at a terminal to ask, the answer is no. */
export function terminalDialogue(agreed: boolean): Dialogue {
  return {
    say: (text) => text.split('\n').forEach(say),
    confirm: async () => agreed || (process.stdin.isTTY && (await askYes('Run them? [y/N] '))),
  };
}

async function askYes(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = once(terminal, 'close').then(() => 'no');
  const answer = await Promise.race([terminal.question(question), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
