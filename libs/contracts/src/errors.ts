export interface Place {
  file?: string;
  line?: number;
  /** A dotted path inside the document, such as `resources.memory`. */
  key?: string;
}

export interface Problem {
  where?: Place;
  problem: string;
  hint?: string;
}

/** `apps.yaml:7: replicas: must be a whole number.`, with the hint on a line of its own. */
export function describeProblem({ where, problem, hint }: Problem): string {
  const location = [where?.file, where?.line].filter((part) => part !== undefined).join(':');
  const headline = [location, where?.key, problem].filter(Boolean).join(': ');
  return hint === undefined ? headline : `${headline}\n${hint}`;
}

/** Something that the user can put right. The edge turns it into exit code 2 or a 400 answer. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly problems: readonly Problem[];

  constructor(...problems: Problem[]) {
    super(problems.map(describeProblem).join('\n'));
    this.problems = problems;
  }
}

/** A server that Berth needs does not answer. The edge turns it into exit code 3 or a 503 answer. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';

  constructor(problem: Problem, options?: ErrorOptions) {
    super(describeProblem(problem), options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
