/* What a command prints, and how it fails. */

let commandName = 'slurm';

export function speakAs(name: string): void {
  commandName = name;
}

export function speaker(): string {
  return commandName;
}

/** `sbatch: TEXT` */
export function signed(text: string): string {
  return `${commandName}: ${text}`;
}

/** A job's name or comment must not move the cursor, or begin a line of its own. `\p{Cc}` is slow to compile. */
export function printable(text: string): string {
  return text.replace(/[^ -~\xa0-\uffff]/g, '?');
}

export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

export function warn(text: string): void {
  say(signed(`warning: ${text}`));
}

/** Ends the command. The message is printed as it is. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode = 1,
  ) {
    super(message);
  }
}

/** How `sbatch` and `srun` exit when they cannot read their flags. */
export const BAD_FLAG = 255;

/** A failure whose every line begins as in `sbatch: error: `. */
export function failure(problem: string, exitCode?: number): Failure {
  const lines = problem.split('\n').map((line) => signed(`error: ${line}`));
  return new Failure(lines.join('\n'), exitCode);
}

export function unsupported(what: string, instead?: string): Failure {
  return failure(`Berth does not support ${what}${instead === undefined ? '' : `: ${instead}`}`);
}
