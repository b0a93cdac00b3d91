import type { ListName } from '@berth/contracts';
import { Option, type Command } from 'commander';
import type { GetOptions } from '../actions/get';
import { forEachId, refuseEmptyIds } from '../each-id';
import { KindArgument } from '../flags/kind-argument';
import { joinRepeats } from '../flags/repeated';
import { examples } from '../help';

type Show = (name: string | undefined, options: GetOptions) => Promise<void>;

/** What is not kept as one of the API's lists has an action of its own. */
const OTHER_LISTS = {
  revisions: async (): Promise<Show> => (await import('../actions/get-revisions')).getRevisions,
  endpoints: async (): Promise<Show> => (await import('../actions/get-endpoints')).getEndpoints,
  secrets: async (): Promise<Show> => (await import('../actions/secrets')).getSecrets,
  webhooks: async (): Promise<Show> => (await import('../actions/get-webhooks')).getWebhooks,
  tokens: async (): Promise<Show> => (await import('../actions/get-tokens')).getTokens,
  policy: async (): Promise<Show> => (await import('../actions/get-policy')).getPolicy,
};

function isOtherList(list: string): list is keyof typeof OTHER_LISTS {
  return list in OTHER_LISTS;
}

export function addGet(program: Command): void {
  program
    .command('get')
    .summary('list nodes, services, jobs, runs, profiles, teams, endpoints, secrets, volumes and more')
    .description('List what Berth has, oldest first, recently finished work included.')
    .addArgument(
      new KindArgument([
        'nodes',
        'services',
        'jobs',
        'runs',
        'profiles',
        'teams',
        'schedules',
        'volumes',
        'revisions',
        'endpoints',
        'secrets',
        'webhooks',
        'tokens',
        'policy',
      ]),
    )
    .argument(
      '[id...]',
      "only the items with these ids; for jobs and runs, also a job's number or a name; for revisions, a service",
    )
    .option('--status <statuses>', 'only items with one of these statuses, separated by commas', joinRepeats)
    .option('--workload <name>', 'only the jobs or runs of this name')
    .option('--team <team>', "only this team's services, jobs or runs")
    .option('--owner <name>', 'only those that the token of this name applied')
    .option('--job <id>', 'only the runs of this job')
    .option('--node <node>', 'only the runs on this node')
    .option('--last <number>', 'only the newest items (default: 1000 jobs or runs in a terminal, and otherwise all)')
    .option('--at <moment>', 'as things stood at a position of the log, at a time, or so long ago, such as 10m')
    .addOption(new Option('-w, --watch', 'stay, and show each change').conflicts('at'))
    .option('--yaml', 'print the documents in force, as apply takes them, with tuned sizes')
    .option('--json', 'print one JSON array, with every field')
    .addHelpText(
      'after',
      examples(
        'berth get services',
        'berth get runs --workload build --status failed --json',
        'berth get jobs --watch',
        'berth get profile jvm --yaml',
        'berth get nodes --at 2026-01-31T12:00:00Z',
      ),
    )
    .action(async (list: ListName | keyof typeof OTHER_LISTS, ids: string[], options: GetOptions) => {
      refuseEmptyIds(ids);
      if (options.yaml) return (await import('../actions/get-documents')).getDocuments(list, ids, options);
      if (isOtherList(list)) {
        const show = await OTHER_LISTS[list]();
        return ids.length === 0 ? show(undefined, options) : forEachId(ids, (id) => show(id, options));
      }
      const { get } = await import('../actions/get');
      await get(list, ids, options);
    });
}
