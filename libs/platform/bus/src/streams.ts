import { DAY_MS, DECISIONS_STREAM, REPORTS_STREAM, subjects } from '@berth/contracts';
import {
  AckPolicy,
  DiscardPolicy,
  nanos,
  NatsError,
  RetentionPolicy,
  StorageType,
  type ConsumerConfig,
  type JetStreamManager,
  type NatsConnection,
  type StreamConfig,
} from 'nats';

export const INTAKE_CONSUMER = 'intake';

const reports: Partial<StreamConfig> = {
  subjects: [subjects.reports('*')],
  storage: StorageType.File,
  retention: RetentionPolicy.Workqueue,
  // A full stream refuses the newest report, whose sender still has it, rather than dropping one it has accepted.
  discard: DiscardPolicy.New,
  max_msgs: 2_000_000,
  // The log drops repeats for each node. This window is stream-wide, so it is as short as NATS allows.
  duplicate_window: nanos(100),
};

const decisions: Partial<StreamConfig> = {
  subjects: [subjects.decisions],
  storage: StorageType.File,
  max_msgs: 1_000_000,
  max_age: nanos(7 * DAY_MS),
};

const intake: Partial<ConsumerConfig> = {
  durable_name: INTAKE_CONSUMER,
  ack_policy: AckPolicy.Explicit,
  ack_wait: nanos(5000),
  max_deliver: -1,
  max_ack_pending: 4096,
};

async function orCreate<T>(existing: Promise<T>, create: () => Promise<T>): Promise<T> {
  try {
    return await existing;
  } catch (error) {
    if (error instanceof NatsError && error.api_error?.code === 404) return create();
    throw error;
  }
}

function managerOf(bus: NatsConnection): Promise<JetStreamManager> {
  return bus.jetstreamManager({ checkAPI: false, timeout: 10_000 });
}

/** Creates whatever is missing, and leaves alone what an operator has tuned. */
export async function ensureStreams(bus: NatsConnection): Promise<void> {
  const { streams, consumers } = await managerOf(bus);
  const createConsumer = (): ReturnType<typeof consumers.add> => consumers.add(REPORTS_STREAM, intake);

  await orCreate(streams.info(DECISIONS_STREAM), () => streams.add({ name: DECISIONS_STREAM, ...decisions }));
  await orCreate(streams.info(REPORTS_STREAM), () => streams.add({ name: REPORTS_STREAM, ...reports }));
  const { delivered } = await orCreate(consumers.info(REPORTS_STREAM, INTAKE_CONSUMER), createConsumer);

  // After a power cut the consumer may remember more than its stream, and would skip new reports.
  const { state } = await streams.info(REPORTS_STREAM);
  if (delivered.stream_seq > state.last_seq) {
    await consumers.delete(REPORTS_STREAM, INTAKE_CONSUMER);
    await createConsumer();
  }
}

/** The sequence numbers of the oldest report that is not yet in the log, if any, and of the newest one received. */
export async function reportBacklog(bus: NatsConnection): Promise<{ oldest: number | undefined; newest: number }> {
  const { state } = await (await managerOf(bus)).streams.info(REPORTS_STREAM);
  return { oldest: state.messages > 0 ? state.first_seq : undefined, newest: state.last_seq };
}
