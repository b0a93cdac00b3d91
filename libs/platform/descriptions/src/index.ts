import { applySchema } from './apply-schema';
import { asyncApiDocument } from './asyncapi';
import { openApiDocument } from './openapi';

/** Berth's descriptions of itself, each made from the zod schemas when it is asked for. */
export const descriptions = { openapi: openApiDocument, asyncapi: asyncApiDocument, apply: applySchema };
export type DescriptionName = keyof typeof descriptions;
