import {
  assignment,
  capacity,
  outcome,
  profileSize,
  reason,
  resources,
  telemetry,
  type EventType,
} from '@berth/contracts';
import { publishedEvents } from '@berth/contracts/schemas';
import type { NamedSchemas } from './json-schema';

/** `berth.run.resize-applied` is `RunResizeApplied`. */
export function nameOfType(type: EventType): string {
  return type.replace(/^berth/, '').replace(/[.-](\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** These events as Berth publishes them, and the parts that many share. */
export function namedEvents(types: readonly EventType[]): NamedSchemas {
  return {
    Reason: reason,
    Resources: resources,
    Capacity: capacity,
    Telemetry: telemetry,
    Outcome: outcome,
    Assignment: assignment,
    ProfileSize: profileSize,
    ...Object.fromEntries(types.map((type) => [nameOfType(type), publishedEvents[type]])),
  };
}
