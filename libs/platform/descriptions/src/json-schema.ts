import * as z from 'zod';

export type JsonSchema = z.core.JSONSchema.BaseSchema;
export type NamedSchemas = Record<string, z.ZodType>;

export interface Conversion {
  /** `input` for what people write, which Berth goes on to convert. `output` for what is on the wire as it is. */
  io: 'input' | 'output';
  target: 'draft-07' | 'draft-2020-12';
  /** Where the named schemas will lie in the document. */
  under?: string;
}

export const COMPONENTS = '#/components/schemas/';

export function reference(name: string, under = COMPONENTS): JsonSchema {
  return { $ref: under + name };
}

function anyLetterCase(word: string): string {
  return word.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
}

/** Leaves out what zod adds that no reader needs, and allows what Berth allows. */
function adjust(source: z.core.$ZodTypes, schema: JsonSchema, { io }: Conversion): void {
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.format === 'date-time') delete schema.pattern;
  if (schema.format === 'starts_with') delete schema.format;
  // Messages and answers may gain fields.
  const { def } = source._zod;
  if (def.type === 'object' && !def.catchall) delete schema.additionalProperties;
  // zod counts every value that is converted before it is checked as optional.
  if (io === 'input' && def.type === 'object') {
    const required = Object.entries(def.shape).filter(([, value]) => !z.safeParse(value, undefined).success);
    if (required.length > 0) schema.required = required.map(([key]) => key);
  }
  // An editor offers the words of the list, and takes them in any letter case.
  if (io === 'input' && schema.type === 'string' && schema.enum) {
    const words = schema.enum.map(String);
    schema.anyOf = [{ enum: words }, { pattern: `^(${words.map(anyLetterCase).join('|')})$` }];
    delete schema.enum;
  }
}

/** Converts schemas together, so that each refers to the others by name. */
export function convertAll(named: NamedSchemas, conversion: Conversion): Record<string, JsonSchema> {
  const { io, target, under = COMPONENTS } = conversion;
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(named)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, {
    io,
    target,
    // Such a schema says what it takes in its `meta`.
    unrepresentable: 'any',
    uri: (id) => under + id,
    override: ({ zodSchema, jsonSchema }) => adjust(zodSchema, jsonSchema, conversion),
  });
  return Object.fromEntries(Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema]));
}

export function convert(schema: z.ZodType, conversion: Conversion): JsonSchema {
  return convertAll({ schema }, conversion).schema ?? {};
}
