import { eventStory, shortType, type PublishedEvent } from '@berth/contracts';
import { toSecond } from './time';

const POSITION_WIDTH = 6;
const TYPE_WIDTH = 20;

/** `    17  2026-01-31T12:00:00Z  run.assigned          web-3f9a-1 on n2: …` */
export function eventLine(event: PublishedEvent): string {
  const { position, time, type, actor } = event;
  const story = eventStory(event);
  return [
    position.padStart(POSITION_WIDTH),
    toSecond(time),
    shortType(type).padEnd(TYPE_WIDTH),
    actor === undefined ? story : `${story} (by ${actor})`,
  ].join('  ');
}
