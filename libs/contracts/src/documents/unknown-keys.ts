import { closest, distance } from 'fastest-levenshtein';
import type * as z from 'zod';
import { limits } from '../limits';

/** More than one refusal shows. It bounds the work for a mapping of a million keys. */
const MAX_UNKNOWN_KEYS = 100;

const sortedLetters = (word: string): string => word.split('').sort().join('');

/** The known key that was probably meant: one that is cut short, has its letters swapped, or has a third of them wrong. */
function meantKey(typed: string, keys: string[]): string | undefined {
  // By edits alone, "mem" is nearer to "cpu" than to "memory".
  const begun = keys.filter((key) => typed.length > 1 && key.startsWith(typed));
  if (begun.length > 0) return closest(typed, begun);
  const near = keys.filter(
    (key) => distance(typed, key) <= typed.length / 3 || sortedLetters(typed) === sortedLetters(key),
  );
  return near.length > 0 ? closest(typed, near) : undefined;
}

export function unknownKeyProblem(unknownKey: string, keys: string[]): string {
  const typed = unknownKey.slice(0, limits.idLength).toLowerCase();
  const lowered = keys.map((key) => key.toLowerCase());
  const meant = meantKey(typed, lowered);
  const choices = `The keys here are ${keys.join(', ')}.`;
  if (meant === undefined) return `is not a known key. ${choices}`;
  const suggestion = `is not a known key. Did you mean "${keys[lowered.indexOf(meant)] ?? meant}"?`;
  return distance(typed, meant) <= 2 ? suggestion : `${suggestion} ${choices}`;
}

/** Zod makes one issue of all the unknown keys of a mapping. Each needs its own, for its own line and suggestion. */
export function separateUnknownKeys(_: unknown, { issues }: z.RefinementCtx): void {
  const index = issues.findIndex(({ code, path = [] }) => code === 'unrecognized_keys' && path.length === 0);
  const issue = issues[index];
  if (issue?.code !== 'unrecognized_keys') return;
  issues.splice(index, 1, ...issue.keys.slice(0, MAX_UNKNOWN_KEYS).map((key) => ({ ...issue, path: [], keys: [key] })));
}
