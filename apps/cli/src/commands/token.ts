import type { Role } from '@berth/contracts';
import { Argument, Option, type Command } from 'commander';
import type { TokenFlags } from '../actions/token';
import { parseHost } from '../flags/listen';
import { examples } from '../help';

const purposes: Record<Role | 'node', string> = {
  node: 'a join file, which lets an agent act as that node and no other',
  subscriber: 'a file that reads decisions, on NATS and from the API',
  reader: 'a token that reads everything and changes nothing',
  reporter: 'a token that only sends reports',
  member: "a token that submits, sees and stops its team's work, and no other",
  operator: 'a token that may do anything',
};

export function addToken(program: Command): void {
  const roles = Object.entries(purposes).map(([role, purpose]) => `  ${role.padEnd(12)}${purpose}`);
  const revoke = new Option('--revoke', 'end the credential, and disconnect whoever uses it');
  program
    .command('token')
    .summary('make or end a credential')
    .description(
      'Print a credential. Asking again gives a node the same one, until it is revoked or expires. ' +
        'For any other role it gives a new one, and ends the old.',
    )
    .addArgument(new Argument('<role>', 'what the credential is for').choices(Object.keys(purposes)))
    .argument('<name>', 'who holds it; for a node, its id')
    .option('-o, --out <file>', 'write a file that only you can read, instead of printing')
    .option('--advertise <host>', 'the host to name in the file of a node or subscriber', parseHost)
    .option('--team <team>', "a member's team")
    .option('--user <unix name>', 'as whom its work runs, on agents with --run-as-owner')
    .option('--expires <duration>', 'end the credential after this long, such as 12h or 90d')
    .option('--json', 'print a token as JSON, with its name and role')
    .addOption(revoke.conflicts(['out', 'advertise', 'team', 'user', 'expires', 'json']))
    .addHelpText('after', `\nRoles:\n${roles.join('\n')}`)
    .addHelpText(
      'after',
      examples(
        'berth token node n2 --out n2.json',
        'berth token member ada --team bio --user ada',
        'berth token reader grafana --expires 90d',
        'berth token node n2 --revoke',
      ),
    )
    .action(async (role: Role | 'node', name: string, flags: TokenFlags & { revoke?: boolean }) => {
      const { issueToken, revokeToken } = await import('../actions/token');
      await (flags.revoke ? revokeToken(role, name) : issueToken(role, name, flags));
    });
}
