import * as z from 'zod';
import { amount, identifier } from './fields';

/*
 * Attachments carry what must reach a run and may not stay in the log: variables, scripts, input, files and secrets.
 * Events name them by id. An attachment is stored, and fetched, in numbered parts that each fit in a message.
 */

export type AttachmentKind = 'env' | 'script' | 'file' | 'folder' | 'lines' | 'secret';

/** A part of `lines` holds this many, each ended by a NUL, so that a task needs one part however long its sweep is. */
export const LINES_PER_PART = 32;
/** In base64, it still fits in a message. */
export const PART_BYTES = 512 * 1024;

/** An id is a kind and a keyed digest: `script-3f9c…`. */
export function isAttachmentId(id: string, ...kinds: AttachmentKind[]): boolean {
  return kinds.some((kind) => kind === /^([a-z]+)-[0-9a-f]{32}$/.exec(id)?.[1]);
}

const attached = z.object({ attachment: z.string() });
export type Attached = z.infer<typeof attached>;

const executable = z.literal(true).optional();
const placedFile = z.union([
  attached.extend({ executable }),
  z.object({ url: z.string(), sha256: z.string(), executable }),
]);
export type PlacedFile = z.infer<typeof placedFile>;

/** These keys of a launch are also valid in a document, just as they are. */
export const attachedLaunch = z.object({
  privateEnv: attached.optional(),
  script: attached.optional(),
  args: z.array(z.string()).optional(),
  stdin: attached.optional(),
  each: attached.optional(),
  files: z.record(z.string(), placedFile).optional().describe("By their paths in the run's folder."),
  secrets: z.record(z.string(), z.string()).optional().describe("For each variable, the name of the team's secret."),
});
export type AttachedLaunch = z.infer<typeof attachedLaunch>;

type Attaches = Readonly<Omit<AttachedLaunch, 'args'>>;

export function usesAttachments({ privateEnv, script, stdin, each, files, secrets }: Attaches): boolean {
  return (privateEnv ?? script ?? stdin ?? each ?? files ?? secrets) !== undefined;
}

/** The ids that a launch names. Only an assign names those of its secrets. */
export function attachmentsOf(launch: Attaches & { secretValues?: Readonly<Record<string, string>> }): string[] {
  const { privateEnv, script, stdin, each, files = {}, secretValues = {} } = launch;
  const named = [privateEnv, script, stdin, each, ...Object.values(files)];
  const ids = named.flatMap((item) => (item && 'attachment' in item ? [item.attachment] : []));
  return [...new Set([...ids, ...Object.values(secretValues)])];
}

/** One file of a `folder`, which is a line of JSON with a list of these, and then their contents in that order. */
export const folderEntry = z.object({ path: z.string(), bytes: amount, executable });
export type FolderEntry = z.infer<typeof folderEntry>;

/** Why a path could name something outside the folder that it is joined to, or the same thing as another. */
export function innerPathProblem(path: string): string | undefined {
  const steps = path.split('/');
  if (path.startsWith('/') || steps.includes('..'))
    return 'must stay inside the run\'s folder, so it may not begin with "/" or hold ".."';
  if (steps.some((step) => step === '' || step === '.'))
    return 'must be a plain path such as conf/app.ini, without "./" or a last "/"';
  if (path.length > 1024 || steps.some((step) => new TextEncoder().encode(step).length > 255))
    return 'is past the limit of 1024 characters, or of 255 bytes for one name';
  return undefined;
}

export const attachmentRequest = z.object({ runId: identifier, attachment: identifier, part: amount });
export type AttachmentRequest = z.infer<typeof attachmentRequest>;

export const attachmentAnswer = z.union([
  z.object({ base64: z.string(), parts: amount.describe('How many parts the attachment has.') }),
  z.object({
    error: z
      .enum(['invalidRequest', 'notHeld', 'unavailable'])
      .describe(
        '`notHeld`: the node has no open run that names it. `unavailable`: it is gone, or cannot be decrypted.',
      ),
    message: z.string(),
  }),
]);
export type AttachmentAnswer = z.infer<typeof attachmentAnswer>;
