import type { IncomingHttpHeaders } from 'node:http';
import { unescape } from 'node:querystring';
import { parseJson } from './json-body';

const ATTRIBUTE_PREFIX = 'ce-';
const STRUCTURED_TYPE = /^\s*application\/cloudevents/i;

/**
 * The events of a request in any mode of the CloudEvents HTTP binding, not yet checked: a batch is an array, a
 * structured event is an object, and a binary one has its data in the body and its attributes in `ce-` headers.
 */
export function postedEvents(body: unknown[] | object, headers: IncomingHttpHeaders): unknown[] {
  if (Array.isArray(body)) return body.map(withDecodedData);
  const attributes = Object.entries(headers)
    .filter(([name]) => name.startsWith(ATTRIBUTE_PREFIX))
    .map(([name, value]) => [name.slice(ATTRIBUTE_PREFIX.length), attributeOf(String(value))]);
  // A structured request may repeat its attributes as headers.
  const structured = attributes.length === 0 || STRUCTURED_TYPE.test(headers['content-type'] ?? '');
  return [structured ? withDecodedData(body, 0) : { ...Object.fromEntries(attributes), data: body }];
}

/** The binding allows quotes and asks for percent-encoding. Not every SDK encodes, so a stray `%` stays as it is. */
function attributeOf(header: string): string {
  return unescape(/^"(.*)"$/.exec(header)?.[1]?.replace(/\\(.)/g, '$1') ?? header);
}

/** An SDK that was given its data as bytes sends `data_base64`, even if they are JSON. */
function withDecodedData(event: unknown, index: number): unknown {
  if (typeof event !== 'object' || event === null || 'data' in event) return event;
  if (!('data_base64' in event) || typeof event.data_base64 !== 'string') return event;
  const { data_base64: encoded, ...attributes } = event;
  return { ...attributes, data: parseJson(Buffer.from(encoded, 'base64'), `[${index}].data_base64`) };
}
