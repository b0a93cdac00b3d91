import { DEFAULT_TEAM } from '@berth/contracts';
import { Api } from '../api';
import { readOptions } from '../flags/options';
import { CLUSTER, DEFAULT_QOS, PREEMPTIBLE_QOS } from '../names';
import { chooseFields, reportFlags, reportLines, type ReportFields } from '../tables/report';
import { Failure, print, unsupported } from '../terminal';
import { currentUser } from '../user';

const flags = {
  usage: 'sacctmgr [OPTIONS] list|show account|association|user|cluster|qos [NAME] [KEY=VALUE...] [format=FIELD,...]',
  honoured: reportFlags,
  implied: { associations: 's', immediate: 'i', quiet: 'Q', readonly: 'r', verbose: 'v' },
} as const;

/** Berth knows tokens and not users, so the caller is the only user, and has the teams that the token may use. */
interface Line {
  name?: string;
  account?: string;
  user?: string;
  share?: number;
  defaultAccount?: string;
  isOperator?: boolean;
}

const FIELDS: ReportFields<Line> = {
  Account: [10, ({ account }) => account],
  AdminLevel: [9, ({ isOperator }) => (isOperator ? 'Administrator' : 'None'), 'Admin'],
  Cluster: [10, () => CLUSTER],
  DefaultAccount: [10, ({ defaultAccount }) => defaultAccount, 'Def Acct'],
  DefaultQOS: [9, () => undefined, 'Def QOS'],
  Description: [20, ({ account }) => account, 'Descr'],
  Fairshare: [9, ({ share }) => share, 'Share'],
  Name: [10, ({ name }) => name],
  Organization: [20, ({ account }) => account, 'Org'],
  Partition: [10, () => undefined],
  Priority: [10, () => 0],
  QOS: [20, () => `${DEFAULT_QOS},${PREEMPTIBLE_QOS}`],
  Share: [9, ({ share }) => share],
  User: [10, ({ user }) => user],
  ...Object.fromEntries(
    ['GrpJobs', 'GrpTRES', 'MaxJobs', 'MaxSubmit', 'MaxTRES', 'MaxWall'].map((name) => [name, [11, () => undefined]]),
  ),
};

const FORMATS = {
  accounts: 'Account,Description,Organization',
  associations: 'Cluster,Account,User,Partition,Share,QOS',
  users: 'User,DefaultAccount,AdminLevel',
  clusters: 'Cluster',
  qos: 'Name,Priority',
};
type Entity = keyof typeof FORMATS;

async function associationsOf(api: Api): Promise<Line[]> {
  const [{ team, role }, teams] = await Promise.all([api.call('whoami', {}), api.list('teams')]);
  const shares = new Map(teams.map(({ id, share }) => [id, share]));
  const defaultAccount = team ?? DEFAULT_TEAM;
  const accounts = new Set([defaultAccount, ...(team === undefined ? shares.keys() : [])]);
  const caller = { user: currentUser().name, defaultAccount, isOperator: role === 'operator' };
  return [...accounts].map((account) => ({ ...caller, name: account, account, share: shares.get(account) ?? 1 }));
}

async function linesOf(entity: Entity, withAssociations: boolean): Promise<Line[]> {
  if (entity === 'clusters') return [{ name: CLUSTER }];
  if (entity === 'qos') return [{ name: DEFAULT_QOS }, { name: PREEMPTIBLE_QOS }];
  const associations = await associationsOf(new Api());
  if (entity !== 'users') return associations;
  return associations.slice(0, withAssociations ? undefined : 1).map((line) => ({ ...line, name: line.user }));
}

export async function sacctmgr(words: string[]): Promise<number> {
  const { options, operands } = readOptions(words, flags);
  const [verb = '', noun = '', ...rest] = operands;
  if (/^(?:add|create|modify|update|delete|remove|load|dump)$/i.test(verb))
    throw unsupported(`sacctmgr ${verb}`, 'an account is a team, so use `berth apply` and `berth token member`');
  if (!/^(?:list|show)$/i.test(verb)) throw new Failure(`invalid keyword: ${verb}\nUsage: ${flags.usage}`);
  const entity = (Object.keys(FORMATS) as Entity[]).find((name) => noun && name.startsWith(noun.toLowerCase()));
  if (!entity) throw unsupported(`sacctmgr ${verb} ${noun}`, `it lists ${Object.keys(FORMATS).join(', ')}`);

  let format = FORMATS[entity];
  const withAssociations =
    options.given.some(([name]) => name === 'associations') || rest.some((word) => /^withassoc/i.test(word));
  if (withAssociations && entity === 'users') format += ',Cluster,Account,Partition,Share,QOS';
  let lines = await linesOf(entity, withAssociations);
  for (const word of rest.filter((each) => !/^(?:where|withassoc\w*|tree)$/i.test(each))) {
    const [, written = 'name', value = ''] = /^(?:(\w+)=)?(.*)$/s.exec(word) ?? [];
    const key = written.toLowerCase().replace(/s$/, '');
    if (key === 'format') format = value;
    else if (key === 'name' || key === 'user' || key === 'account' || key === 'cluster')
      lines = lines.filter((line) => value.split(',').includes((key === 'cluster' ? CLUSTER : line[key]) ?? ''));
    else throw unsupported(`the condition ${written}`);
  }
  print(reportLines(chooseFields(format.split(',').filter(Boolean), FIELDS), lines, options));
  return 0;
}
