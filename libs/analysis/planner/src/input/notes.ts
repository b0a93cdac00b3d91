import { compareText } from '@berth/contracts';

const MAX_LISTED = 20;

/** `a, b, c`: sorted, each once, and with a count in place of a very long tail. */
export function listed(names: Iterable<string>): string {
  const sorted = [...new Set(names)].sort(compareText);
  const more = sorted.length > MAX_LISTED ? ` and ${sorted.length - MAX_LISTED} more` : '';
  return sorted.slice(0, MAX_LISTED).join(', ') + more;
}

/** Gathers what a plan leaves out, so that each kind of thing takes one line however often it occurs. */
export class Notes {
  private readonly subjects = new Map<string, string[]>();

  add(note: string, subject: string): void {
    const subjects = this.subjects.get(note) ?? [];
    subjects.push(subject);
    this.subjects.set(note, subjects);
  }

  lines(): string[] {
    return Array.from(this.subjects, ([note, subjects]) => `${note}: ${listed(subjects)}.`);
  }
}
