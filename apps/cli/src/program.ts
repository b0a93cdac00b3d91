import { Command } from 'commander';
// eslint-disable-next-line @nx/enforce-module-boundaries -- The root manifest is the package that ships.
import manifest from '../../../package.json' with { type: 'json' };
import { addAgent } from './commands/agent';
import { addServe } from './commands/serve';
import { addSetup } from './commands/setup';
import { addToken } from './commands/token';
import { addUp } from './commands/up';
import { examples } from './help';

/**
 * Each adds its command with `program.command(…)`, in the order of `--help`. A command imports what it needs inside
 * its action, so that starting the program loads next to nothing.
 */
const commands: ((program: Command) => void)[] = [addUp, addSetup, addServe, addToken, addAgent];

export function createProgram(): Command {
  const program = new Command('berth')
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('after', examples('berth up', 'berth run --wait -- echo hello'));
  for (const addCommand of commands) addCommand(program);
  return program;
}
