/** A program to start, with all of its environment. */
export interface Invocation {
  program: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}
