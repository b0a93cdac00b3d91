import { resolve } from 'node:path';
import type { Command } from 'commander';
import { examples } from '../help';

interface AgentFlags {
  join: string;
  stateDir?: string;
}

export function addAgent(program: Command): void {
  program
    .command('agent')
    .summary('run work on this machine, as a node')
    .description('Run a node from its join file. Its runs go on when the agent stops, and the next agent adopts them.')
    .requiredOption('--join <file>', 'the file that `berth token node` made')
    .option('--state-dir <directory>', 'where runs and their output are kept (default: agents/NODE in BERTH_DATA)')
    .addHelpText('after', examples('berth agent --join n2.json'))
    .action(async (flags: AgentFlags) => {
      const { agentDirectory, dataDirectory } = await import('@berth/launcher/connection');
      const { readJoinFile } = await import('../hosting/join-file');
      const { hostApp } = await import('../hosting/host-app');
      const join = readJoinFile(flags.join);
      const stateDir = resolve(flags.stateDir ?? agentDirectory(dataDirectory(), join.node));
      await hostApp(async () => (await import('@berth/agent')).start({ join, stateDir }));
    });
}
