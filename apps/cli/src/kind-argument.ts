import { Argument, InvalidArgumentError } from 'commander';

/** An argument that names a kind of item, in the singular or the plural and in any letter case. */
export function kindArgument(kinds: string[]): Argument {
  const singular = (word: string): string => word.toLowerCase().replace(/s$/, '');
  const choices = kinds.join(', ');
  return new Argument('<kind>', `one of ${choices}`).argParser((typed) => {
    const kind = kinds.find((candidate) => singular(candidate) === singular(typed));
    if (kind === undefined) throw new InvalidArgumentError(`Choose one of ${choices}.`);
    return kind;
  });
}
