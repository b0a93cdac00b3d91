import * as z from 'zod';
import { amount, time } from './fields';

/* A webhook posts chosen decisions to an address. That address and its signing key are attachments, so no event holds them. */

export const MAX_WEBHOOKS = 64;

const attached = z.object({ attachment: z.string() });

/** This is also valid as a document, just as it is. */
export const webhookSpec = z.object({
  name: z.string(),
  url: attached,
  signingKey: attached.optional(),
  events: z.array(z.string()).describe('Each is a type of decision, `TYPE:CODE`, `job.failed` or `node.quarantined`.'),
  team: z.string().optional().describe("Only what is about this team's work."),
});
export type WebhookSpec = z.infer<typeof webhookSpec>;

const webhookView = z.object({
  id: z.string(),
  status: z.enum(['active', 'failing']).describe('`failing`: its last attempt failed, and it will try again.'),
  ...webhookSpec.pick({ events: true, team: true }).shape,
  signed: z.boolean(),
  position: amount.describe('It has delivered what it had to of the log up to here.'),
  deliveredAt: time.optional().describe('Of its last delivery.'),
  failures: amount.describe('The attempts that have failed in a row.'),
  failingSince: time.optional(),
  trouble: z.string().optional().describe('Why the last attempt failed.'),
});
export type WebhookView = z.infer<typeof webhookView>;

export const webhookList = z.object({ items: z.array(webhookView) });
export type WebhookList = z.infer<typeof webhookList>;

interface Choice {
  type: string;
  matches(data: { reason: { code: string }; result?: string; status?: string }): boolean;
}

/** What people most want to hear of, and no type of decision says by itself. */
export const NAMED_CHOICES = new Map<string, Choice>([
  ['job.failed', { type: 'berth.job.finished', matches: ({ result }) => result === 'failed' }],
  [
    'node.quarantined',
    {
      type: 'berth.reputation.changed',
      // Its score goes on changing while it is in quarantine.
      matches: ({ status, reason }) =>
        status === 'quarantined' && ['failureStreak', 'trialFailed'].includes(reason.code),
    },
  ],
]);

/** What an item of `events` stands for. */
export function choiceOf(item: string): Choice {
  const [type = '', code] = item.split(':');
  return (
    NAMED_CHOICES.get(item) ?? { type: `berth.${type}`, matches: ({ reason }) => (code ?? reason.code) === reason.code }
  );
}
