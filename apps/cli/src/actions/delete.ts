import { connect } from '../connect';
import { printAnswer } from '../display/terminal';

const ROUTES = { service: 'deleteService', job: 'deleteJob', profile: 'deleteProfile' } as const;

export type DeletableKind = keyof typeof ROUTES;

export async function deleteItem(kind: DeletableKind, id: string, options: { json?: boolean }): Promise<void> {
  const answer = await connect().call(ROUTES[kind], { params: { id } });
  await printAnswer(answer, [`${kind} ${id} deleted`], options);
}
