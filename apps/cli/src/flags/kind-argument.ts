import { Argument, InvalidArgumentError } from 'commander';

const singular = (word: string): string => word.toLowerCase().replace(/s$/, '');

/** An argument that names a kind of item, in the singular or the plural and in any letter case. */
export class KindArgument extends Argument {
  constructor(readonly kinds: string[]) {
    super('<kind>', `one of ${kinds.join(', ')}`);
    this.argParser((typed) => {
      const kind = this.kindOf(typed);
      if (kind === undefined) throw new InvalidArgumentError(`Choose one of ${kinds.join(', ')}.`);
      return kind;
    });
  }

  kindOf(typed: string): string | undefined {
    return this.kinds.find((candidate) => singular(candidate) === singular(typed));
  }
}
