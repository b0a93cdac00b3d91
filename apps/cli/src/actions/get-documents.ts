import { documentKinds, InputError } from '@berth/contracts';
import { writeYaml } from '@berth/documents/write';
import { connect } from '../connect';
import { say, write } from '../display/terminal';
import { requireJob } from '../find-job';
import { refuseFlags } from '../flags/check';
import type { GetOptions } from './get';

/** `berth get KIND [NAME…] --yaml` */
export async function getDocuments(list: string, typed: string[], { yaml, ...others }: GetOptions): Promise<void> {
  refuseFlags(others, 'does not go with --yaml');
  const kind = documentKinds.find((each) => each === list || `${each}s` === list);
  if (!kind)
    throw new InputError({ where: { key: '--yaml' }, problem: `is for what is applied, which ${list} are not` });

  const client = connect();
  const names: string[] = [];
  for (const name of typed) names.push(kind === 'job' ? (await requireJob(client, name)).id : name);
  const documents = await client.documents(kind, names.length > 0 ? names : undefined);
  if (documents.length > 0) await write(process.stdout, writeYaml(documents));
  else say(`There are no documents of ${list}.`);
}
