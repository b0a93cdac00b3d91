import type { RevisionView, ServiceView } from './views';

/** The revisions that a service can go back to, the present one last, each with its template. */
export function revisionsOf({ revisions, revision, template, running }: ServiceView): RevisionView[] {
  const listed = revisions ?? [{ revision, running, worked: running > 0 }];
  return listed.map((each) => ({ ...each, template: each.template ?? template }));
}

/** `Replicas: 3 on revision 2, 1 on revision 1.`, or nothing while none runs. */
function describeRevisions({ revisions = [] }: ServiceView): string | undefined {
  const counts = revisions.flatMap(({ revision, running }) =>
    running > 0 ? `${running} on revision ${revision}` : [],
  );
  return counts.length > 0 ? `Replicas: ${counts.reverse().join(', ')}.` : undefined;
}

/** Its reason. That of a halted roll goes on with what runs now, and with why a replica waits, if one does. */
export function describeService(service: ServiceView): string | undefined {
  const { status, reason, waitReason } = service;
  if (status !== 'halted') return reason?.message;
  const wait = waitReason && `A replica also waits: ${waitReason.message}`;
  return [reason?.message, describeRevisions(service), wait].filter(Boolean).join(' ');
}
