import {
  attachedKeys,
  formatBytes,
  limits,
  teamOf,
  UNSTORED,
  usesAttachments,
  webhookSecrets,
  type Attached,
  type Document,
  type DocumentProblem,
  type Launch,
  type WebhookSpec,
} from '@berth/contracts';
import type { Attachment, AttachmentStore, Holder } from '@berth/event-log';
import { ApiProblem, documentsRefused } from '../http/problems';
import { contentOf, fileContent, inParts, SINGLE_KEYS, type Content } from './contents';

/* This folder takes the content out of documents and secrets, so that events hold only ids. */

const NO_KEY =
  'This cluster has no key with which to encrypt scripts, files, input, private variables and secrets. An operator ' +
  'gives every `berth serve api` and `berth serve placement` the same BERTH_ATTACHMENT_KEY: see docs/attachments.md.';
const UNREAD = 'is read by `berth apply`; in a request, give the content as text, base64 or folder';

/** No team can have this name, so no work can be given what a webhook holds. */
const WEBHOOKS: Holder = { team: '(webhooks)' };

type Place = Omit<DocumentProblem, 'problem'>;

/** What one request brings, and what it refers to. */
class Upload {
  readonly fresh = new Map<string, Attachment>();
  readonly references: (Place & { id: string; team: string })[] = [];
  readonly problems: DocumentProblem[] = [];

  constructor(private readonly store: AttachmentStore) {}

  /** Puts ids in the place of a launch's stand-ins. `written` is the job or service that it was made of. */
  fill(launch: Launch, written: unknown, holder: Holder, { document, path }: Place): void {
    const keys = attachedKeys.parse(written);
    const at = (...rest: string[]): Place => ({ document, path: [...path, ...rest] });
    for (const key of SINGLE_KEYS) {
      const attached = launch[key];
      if (key === 'stdin' && keys.stdin?.from !== undefined)
        this.problems.push({ ...at(key, 'from'), problem: UNREAD });
      else if (attached) this.take(attached, () => contentOf(key, keys), holder, at(key));
    }
    for (const [name, file] of Object.entries(keys.files ?? {})) {
      const placed = launch.files?.[name];
      if (file.from !== undefined) this.problems.push({ ...at('files', name, 'from'), problem: UNREAD });
      else if (placed && 'attachment' in placed) this.take(placed, () => fileContent(file), holder, at('files', name));
    }
  }

  /** The same for a webhook's address and key. */
  fillWebhook(spec: WebhookSpec, written: unknown, document: number): void {
    const secrets = webhookSecrets.parse(written);
    for (const key of ['url', 'signingKey'] as const) {
      const [attached, given] = [spec[key], secrets[key]];
      const place = { document, path: [key] };
      if (typeof given === 'object' && given.from !== undefined)
        this.problems.push({ ...place, problem: 'from is read by `berth apply`; in a request, give the text itself' });
      else if (attached)
        this.take(
          attached,
          () => inParts('secret', Buffer.from(typeof given === 'string' ? given : '')),
          WEBHOOKS,
          place,
        );
    }
  }

  private take(attached: Attached, read: () => Content, holder: Holder, place: Place): void {
    if (attached.attachment !== UNSTORED) {
      this.references.push({ ...place, id: attached.attachment, team: holder.team });
      return;
    }
    const { kind, parts } = read();
    if (parts.reduce((sum, { length }) => sum + length, 0) > limits.attachmentBytes) {
      const problem = `is past the limit of ${formatBytes(limits.attachmentBytes)}; give what is large in files, by url`;
      this.problems.push({ ...place, problem });
      return;
    }
    const attachment = this.store.name(kind, holder, parts);
    attached.attachment = attachment.id;
    this.fresh.set(attachment.id, attachment);
  }
}

export interface Pending {
  /** Call it before the events are appended. */
  save(): Promise<void>;
  /** A digest of the request that lets nobody with the database try guesses at its content. */
  fingerprint(): string;
}

export class Attachments {
  constructor(private readonly keyed: AttachmentStore | undefined) {}

  get store(): AttachmentStore {
    if (!this.keyed) throw new ApiProblem('invalidRequest', NO_KEY);
    return this.keyed;
  }

  /** A short text, unless it is gone or cannot be decrypted. */
  async readText(id: string): Promise<string | undefined> {
    const read = await this.keyed?.read(id, 0);
    return typeof read === 'object' ? read.content.toString() : undefined;
  }

  /**
   * Writes the ids of the content of `body` into the specs that were parsed from it, and stores nothing yet. Undefined if
   * no document has any.
   */
  async name(documents: Document[], body: unknown[], actor: string): Promise<Pending | undefined> {
    let upload: Upload | undefined;
    for (const [index, { kind, spec }] of documents.entries()) {
      if (kind === 'webhook') (upload ??= new Upload(this.store)).fillWebhook(spec, body[index], index);
      const work = kind === 'schedule' ? spec.job : spec;
      if (!('template' in work) || !('name' in spec) || !usesAttachments(work.template.launch)) continue;
      const written = kind === 'schedule' ? (body[index] as { job: unknown }).job : body[index];
      // What a person sends with a job is their own, while anyone of the team may apply a service again.
      const holder = { team: teamOf(spec as { team?: string }), owner: kind === 'job' ? actor : undefined };
      upload ??= new Upload(this.store);
      upload.fill(work.template.launch, written, holder, { document: index, path: kind === 'schedule' ? ['job'] : [] });
    }
    if (!upload) return undefined;

    const { store } = this;
    const { fresh, references, problems } = upload;
    const referred = [...new Set(references.map(({ id }) => id))];
    const holders = await store.holdersOf(referred);
    for (const { id, team, ...place } of references) {
      const holder = holders.get(id);
      if (holder?.team === team && (holder.owner ?? actor) === actor) continue;
      const problem = `names an attachment that is gone, is not of team ${team}, or came with somebody else's job; give the content`;
      problems.push({ ...place, problem });
    }
    if (problems.length > 0) throw documentsRefused(problems);
    return {
      async save() {
        await store.renew(referred);
        await store.put([...fresh.values()]);
      },
      fingerprint: () => store.key.digest(['request'], [JSON.stringify(body)]),
    };
  }
}
