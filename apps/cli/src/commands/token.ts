import { Argument, Option, type Command } from 'commander';
import { examples } from '../help';

export function addToken(program: Command): void {
  program
    .command('token')
    .summary('make or end a credential')
    .description(
      'Print the join file of a node, with a credential that lets it act as that node and no other. ' +
        'Asking again gives the same one, until it is revoked.',
    )
    .addArgument(new Argument('<role>', 'what the credential is for').choices(['node']))
    .argument('<name>', 'the id of the node')
    .option('-o, --out <file>', 'write a file that only you can read, instead of printing')
    .addOption(new Option('--revoke', 'end the credential, and disconnect whoever uses it').conflicts('out'))
    .addHelpText('after', examples('berth token node n2 --out n2.json', 'berth token node n2 --revoke'))
    .action(async (_role: 'node', name: string, { out, revoke }: { out?: string; revoke?: boolean }) => {
      const { issueNodeToken, revokeNodeToken } = await import('../hosting/node-token');
      await (revoke ? revokeNodeToken(name) : issueNodeToken(name, out));
    });
}
