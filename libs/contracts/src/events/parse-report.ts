import * as z from 'zod';
import { identifier, nodeId, type Reason } from '../fields';
import { reportKinds, type ReportType } from '../subjects';
import { clipText } from '../text';
import { plainWording } from '../wording';
import type { Draft } from './event';
import { reportSchemas } from './reports';

const MAX_REASON_LENGTH = 500;

const envelope = z.object({
  specversion: z.literal('1.0'),
  id: identifier,
  type: z.enum(Object.keys(reportKinds) as ReportType[]),
  data: z.unknown(),
});

export type ParsedReport = { ok: true; id: string; report: Draft<ReportType> } | { ok: false; reason: Reason };

/**
 * Checks a report that came from `node`, keeping only the fields that Berth knows. `kind` is the last token of its
 * subject, where it had one.
 */
export function parseReport(node: string, message: unknown, kind?: string): ParsedReport {
  const sender = nodeId.safeParse(node);
  if (!sender.success) return refuse(['subject'], sender.error);
  const head = envelope.safeParse(message, { error: plainWording });
  if (!head.success) return refuse([], head.error);

  const { id, type } = head.data;
  if (kind !== undefined && kind !== reportKinds[type]) {
    return invalidField('type', `${type} belongs on a subject that ends in .${reportKinds[type]}, not .${kind}`);
  }
  const body = reportSchemas[type].safeParse(head.data.data, { error: plainWording });
  if (!body.success) return refuse(['data'], body.error);
  return { ok: true, id, report: { type, node, data: body.data } as Draft<ReportType> };
}

function refuse(prefix: string[], { issues: [issue] }: z.ZodError): ParsedReport {
  return invalidField([...prefix, ...(issue?.path ?? [])].join('.') || 'report', issue?.message ?? 'is invalid');
}

function invalidField(field: string, problem: string): ParsedReport {
  const message = clipText(`${field}: ${problem}`, MAX_REASON_LENGTH);
  return { ok: false, reason: { code: 'invalidReport', message, field: clipText(field, MAX_REASON_LENGTH) } };
}
