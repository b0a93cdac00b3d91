import { fileURLToPath } from 'node:url';

/** The path of a script that the agent runs in a process of its own. The build copies them next to the chunks. */
export function programPath(name: 'keeper' | 'wasi-host'): string {
  return fileURLToPath(new URL(`./programs/${name}.mjs`, import.meta.url));
}
