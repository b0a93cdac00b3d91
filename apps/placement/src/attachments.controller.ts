import type { JetStreamContext } from '@berth/bus/transport';
import { attachmentRequest, nodeOfSubject, subjects, type AttachmentAnswer } from '@berth/contracts';
import { AttachmentStore } from '@berth/event-log';
import { mayFetch, type PlacementState } from '@berth/placement';
import type { ServiceOptions } from '@berth/service-runtime';
import { Connections, Runtime, SERVICE_OPTIONS } from '@berth/service-runtime/service';
import { Controller, Inject } from '@nestjs/common';
import { Ctx, MessagePattern, Payload } from '@nestjs/microservices';

const CATCH_UP_WITHIN_MS = 2000;

const WHY_UNAVAILABLE = {
  gone: 'it is gone from the database',
  otherKey: 'it was encrypted with another key than the one that placement has',
  noKey: 'placement was started without BERTH_ATTACHMENT_KEY',
};

/** Gives a node the attachments of the runs that it holds. The leader answers, since it knows which those are. */
@Controller()
export class AttachmentsController {
  private readonly store: AttachmentStore | undefined;

  constructor(
    @Inject(Runtime) private readonly runtime: Runtime<PlacementState>,
    @Inject(Connections) private readonly connections: Connections,
    @Inject(SERVICE_OPTIONS) { attachmentKey }: ServiceOptions,
  ) {
    this.store = attachmentKey === undefined ? undefined : new AttachmentStore(connections.database, attachmentKey);
  }

  @MessagePattern(subjects.fetch('*'))
  async fetch(@Payload() body: unknown, @Ctx() context: JetStreamContext): Promise<AttachmentAnswer | undefined> {
    if (!this.runtime.leading) return undefined;
    const node = nodeOfSubject(context.getSubject());
    const { data: request } = attachmentRequest.safeParse(body);
    if (!request) return { error: 'invalidRequest', message: 'it needs runId, attachment and part' };

    const { follower } = this.runtime;
    const isHeld = (): boolean => mayFetch(follower.folded.state, node, request);
    if (!isHeld()) {
      // The assign may be newer than this instance's state.
      await follower.reach((await this.connections.log.head()).position, CATCH_UP_WITHIN_MS);
      if (!isHeld()) return { error: 'notHeld', message: `node ${node} has no open run that names it` };
    }
    const read = (await this.store?.read(request.attachment, request.part)) ?? 'noKey';
    if (typeof read === 'string') return { error: 'unavailable', message: WHY_UNAVAILABLE[read] };
    return { base64: read.content.toString('base64'), parts: read.parts };
  }
}
