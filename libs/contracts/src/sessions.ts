import * as z from 'zod';
import { MINUTE_MS, SECOND_MS } from './duration';
import { amount, identifier } from './fields';
import { outputStream } from './node-requests';
import { KiB } from './quantity';

/*
 * A session joins a client to the standard streams of a process in a run. All of its state is on the node, and every
 * request names an offset, so any API can pass one on and any but the first can be sent again.
 */

export const sessionLimits = {
  /** Of one piece of input or output. In base64 it still fits in a NATS message. */
  pieceBytes: 256 * KiB,
  /** The longest that a node holds a request that it cannot yet answer. */
  waitMs: 4 * SECOND_MS,
  /** By default, a session ends when its client has made no request for this long. */
  dropAfterMs: MINUTE_MS,
  /** How long an interactive run waits for its client. */
  attachWithinMs: MINUTE_MS,
  perNode: 256,
} as const;

const cells = z.int().min(0).max(65_535);
const terminalSize = z.object({ rows: cells, columns: cells });
export type TerminalSize = z.infer<typeof terminalSize>;

export const terminalSettings = terminalSize.extend({
  type: z
    .string()
    .regex(/^[\w.+-]{1,64}$/, 'must be a value of TERM, such as xterm-256color')
    .optional(),
});
export type TerminalSettings = z.infer<typeof terminalSettings>;

export const sessionId = z.string().regex(/^[0-9a-f]{12}-[0-9a-f]{32}$/, 'is not the id of a session');

export const sessionInput = {
  offset: amount.optional().describe('Where `base64` begins in all of the input. Without it, nothing is written.'),
  base64: z
    .base64('must be base64')
    .max(4 * Math.ceil(sessionLimits.pieceBytes / 3))
    .optional(),
  end: z.boolean().optional().describe('The input ends after this piece.'),
  size: terminalSize.optional().describe("The terminal's size from now on."),
};

export const openedSession = z.object({ session: z.string().describe('Keep it secret: it lets its holder type.') });
export type OpenedSession = z.infer<typeof openedSession>;

export const inputTaken = z.object({
  next: amount.describe('How much input the process has been given. Send again whatever lies past it.'),
  closed: z.boolean().describe('No more input is taken.'),
});
export type InputTaken = z.infer<typeof inputTaken>;

export const sessionOutput = z.object({
  pieces: z.array(z.object({ stream: outputStream, base64: z.string() })),
  next: amount.describe('The offset to ask for next. Asking lets the node drop all that lies before it.'),
  ended: z.boolean().describe('The process has ended, and this is the last of its output.'),
  exitCode: z.int().optional().describe("Of an exec's command, once it has ended."),
});
export type SessionOutput = z.infer<typeof sessionOutput>;

export const closedSession = z.object({ closed: z.literal(true) });
export type ClosedSession = z.infer<typeof closedSession>;

const opening = { runId: identifier, terminal: terminalSettings.optional(), dropAfterMs: amount };
const inSession = { runId: identifier, session: sessionId };

/** What the API asks of a node. */
export const sessionRequest = z.discriminatedUnion('step', [
  z.object({ step: z.literal('attach'), ...opening }),
  z.object({
    step: z.literal('exec'),
    ...opening,
    command: z.array(z.string()).min(1),
    input: z.boolean(),
    member: z.object({ user: z.string().optional() }).optional().describe('Absent for an operator.'),
  }),
  z.object({ step: z.literal('write'), ...inSession, ...sessionInput }),
  z.object({ step: z.literal('read'), ...inSession, offset: amount }),
  z.object({ step: z.literal('close'), ...inSession }),
]);
export type SessionRequest = z.infer<typeof sessionRequest>;

export const sessionRefusal = z.object({
  error: z.enum(['invalidRequest', 'forbidden', 'notFound', 'notRunning', 'inUse', 'nodeUnreachable']),
  message: z.string(),
});
export type SessionRefusal = z.infer<typeof sessionRefusal>;

export const sessionAnswer = z.union([sessionRefusal, openedSession, inputTaken, sessionOutput, closedSession]);
export type SessionAnswer = z.infer<typeof sessionAnswer>;
