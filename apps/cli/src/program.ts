import { Command } from 'commander';
// eslint-disable-next-line @nx/enforce-module-boundaries -- The root manifest is the package that ships.
import manifest from '../../../package.json' with { type: 'json' };
import { addAgent } from './commands/agent';
import { addApply } from './commands/apply';
import { addCordon } from './commands/cordon';
import { addDelete } from './commands/delete';
import { addDrain } from './commands/drain';
import { addEvents } from './commands/events';
import { addExplain } from './commands/explain';
import { addGet } from './commands/get';
import { addLogs } from './commands/logs';
import { addOverride } from './commands/override';
import { addPlan } from './commands/plan';
import { addRun } from './commands/run';
import { addServe } from './commands/serve';
import { addSetup } from './commands/setup';
import { addSize } from './commands/size';
import { addSimulate } from './commands/simulate';
import { addToken } from './commands/token';
import { addTrain } from './commands/train';
import { addUncordon } from './commands/uncordon';
import { addUp } from './commands/up';
import { examples } from './help';

/**
 * Each adds its command with `program.command(…)`, in the order of `--help`. A command imports what it needs inside
 * its action, so that starting the program loads next to nothing.
 */
const commands: ((program: Command) => void)[] = [
  addUp,
  addSetup,
  addApply,
  addRun,
  addGet,
  addLogs,
  addEvents,
  addExplain,
  addDelete,
  addCordon,
  addUncordon,
  addDrain,
  addOverride,
  addPlan,
  addSize,
  addSimulate,
  addTrain,
  addServe,
  addToken,
  addAgent,
];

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
