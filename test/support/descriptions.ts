import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import addFormats from 'ajv-formats';

/** Forbids the fields that a document leaves open for later releases, so that one which it forgot to describe shows. */
function closed(value) {
  if (Array.isArray(value)) return value.map(closed);
  if (typeof value !== 'object' || value === null) return value;
  const copy = Object.fromEntries(Object.entries(value).map(([key, part]) => [key, closed(part)]));
  return copy.type === 'object' && copy.properties ? { additionalProperties: false, ...copy } : copy;
}

/** Checks values against the schemas inside an OpenAPI or AsyncAPI document. Gives what is wrong, if anything. */
export function checkerOf(document) {
  const ajv = addFormats(new (document.openapi ? Ajv2020 : Ajv)({ strict: false, inlineRefs: false }));
  ajv.addSchema(closed(document), 'document');
  return (path: (string | number)[], value: unknown): string | undefined => {
    const pointer = path.map((key) => encodeURIComponent(String(key).replaceAll('/', '~1'))).join('/');
    const validate = ajv.getSchema(`document#/${pointer}`);
    if (!validate) return `The document has no schema at ${path.join(' ')}.`;
    return validate(value)
      ? undefined
      : `${ajv.errorsText(validate.errors)} in ${JSON.stringify(value).slice(0, 2000)}`;
  };
}

/** The keys that lead to what a `$ref` names. */
function pathOf({ $ref }: { $ref: string }): string[] {
  return $ref.split('/').slice(1);
}

function lookUp(document, path: string[]) {
  return path.reduce((part, key) => part?.[key], document);
}

/** What is wrong with a response, by the OpenAPI document. `path` is as the document spells it. */
export async function faultsOfResponse(document, check, method: string, path: string, response: Response) {
  const status = response.ok ? String(response.status) : `${String(response.status)[0]}XX`;
  const listed = ['paths', path, method, 'responses', status];
  const described = lookUp(document, listed)?.$ref ? pathOf(lookUp(document, listed)) : listed;
  const [type] = response.headers.get('content-type')!.split(';');
  const text = await response.text();
  const faults = [check([...described, 'content', type, 'schema'], type.endsWith('json') ? JSON.parse(text) : text)];
  if (type === 'text/event-stream') {
    const events = [...text.matchAll(/\n\nid: .*\ndata: (.*)/g)].map(([, data]) => JSON.parse(data));
    faults.push(...events.map((event) => check(['components', 'schemas', 'Event'], event)));
    if (events.length === 0) faults.push('The stream held no event.');
  }
  return faults.filter(Boolean).map((fault) => `${method} ${path} ${response.status}: ${fault}`);
}

/** The channel of an AsyncAPI document that has this subject. */
export function channelOf(document, subject: string): string | undefined {
  const asAddress = subject.replace(/^(berth\.v1\.(?!decision|replay)\w+)\.[^.]+/, '$1.{node}');
  return Object.keys(document.channels).find((name) => document.channels[name].address === asAddress);
}

export function payloadOf(document, channel: string): string[] {
  const [message] = Object.values<{ $ref: string }>(document.channels[channel].messages);
  return [...pathOf(message), 'payload'];
}
