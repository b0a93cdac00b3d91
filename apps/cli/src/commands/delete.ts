import type { Command } from 'commander';
import type { DeletableKind, DeleteOptions } from '../actions/delete';
import { forEachId } from '../each-id';
import { KindArgument } from '../flags/kind-argument';
import { examples } from '../help';

export function addDelete(program: Command): void {
  program
    .command('delete')
    .summary(
      'delete a service, a schedule, a secret, a volume, a profile, a team, a webhook or a node, or cancel a job',
    )
    .description(
      "Delete a service or a job and stop its runs, delete a profile that nothing uses or a team's document, forget a retired node, or erase a volume's data.",
    )
    .addArgument(
      new KindArgument(['service', 'job', 'schedule', 'secret', 'volume', 'profile', 'team', 'webhook', 'node']),
    )
    .argument('<name...>', "their names; a job's id or number picks one submission, and its name all of them")
    .option('--team <team>', "only this team's jobs of that name, or this team's secret")
    .option('--indexes <list>', 'only these tasks of a job, such as 1-3,7')
    .option('--force', 'erase a volume although a replica uses it; the replica starts afresh')
    .option('--json', 'print the answer as JSON')
    .addHelpText('after', examples('berth delete service web', 'berth delete node n2'))
    .action(async (kind: DeletableKind, names: string[], options: DeleteOptions) => {
      const { deleteItem } = await import('../actions/delete');
      await forEachId(names, (name) => deleteItem(kind, name, options));
    });
}
