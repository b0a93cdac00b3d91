import { printable } from './printable';

/** Resolves once the stream has taken the data, so that a slow reader slows Berth down and memory stays flat. */
export function write(stream: NodeJS.WritableStream, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => stream.write(data, () => resolve()));
}

/** Results, on standard output. */
export async function print(lines: string[]): Promise<void> {
  if (lines.length > 0) await write(process.stdout, `${lines.map(printable).join('\n')}\n`);
}

/** The API's answer for programs, or lines for people. */
export function printAnswer(answer: unknown, lines: string[], { json }: { json?: boolean }): Promise<void> {
  return print(json ? [JSON.stringify(answer)] : lines);
}

/** Anything that is not a result, on standard error. */
export function say(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** A `say` for a loop that polls: it keeps quiet while there is no news. */
export function newsTeller(): (line: string) => void {
  let last: string | undefined;
  return (line) => {
    if (line !== last) say(line);
    last = line;
  };
}
