import { InputError, limits, type Place } from '@berth/contracts';
import {
  Composer,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type CST,
  type ParsedNode,
  type YAMLError,
} from 'yaml';
import type { Source } from './source';
import { keyText, ValueReader, type Path } from './yaml-values';

/** A document as it was written, not yet checked. */
export interface WrittenDocument {
  value: unknown;
  placeOf(path: Path): Place;
}

const QUOTE_HINT = 'Put quotes around text that holds ": " or " #", or that begins with a symbol.';

/** Splits YAML into documents. JSON is YAML too, and a list at the top stands for its items. */
export function parseSource({ file, text }: Source): WrittenDocument[] {
  const lines = new LineCounter();
  const placeAt = (offset: number, path: Path = []): Place => ({
    file,
    line: lines.linePos(offset).line,
    key: path.length > 0 ? path.join('.') : undefined,
  });

  // The library's own check for repeated keys takes quadratic time, so `ValueReader` makes it.
  const composer = new Composer({ schema: 'core', uniqueKeys: false });
  const reader = new ValueReader(placeAt);
  const documents: WrittenDocument[] = [];
  for (const { contents, errors, warnings } of composer.compose(tokens(text, lines, placeAt), true, text.length)) {
    const flaw = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (flaw) throw new InputError({ where: placeAt(flaw.pos[0]), ...explain(flaw) });
    if (!contents || (isScalar(contents) && contents.value === null)) continue;

    for (const node of isSeq(contents) ? contents.items : [contents]) {
      const placeOf = (path: Path): Place => placeAt(offsetOf(node, path), path);
      documents.push({ value: reader.read(node), placeOf });
    }
  }
  return documents;
}

/** Parses step by step, to stop at the first level that is too deep. */
function* tokens(text: string, lines: LineCounter, placeAt: (offset: number) => Place): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text.replace(/\r\n?/g, '\n'))) {
    yield* parser.next(lexeme);
    if (parser.stack.length > limits.nesting) {
      const problem = `nests deeper than the limit of ${limits.nesting} levels`;
      throw new InputError({ where: placeAt(parser.offset), problem });
    }
  }
  yield* parser.end();
}

function explain({ code, message }: YAMLError): { problem: string; hint?: string } {
  const problem = `is not valid YAML or JSON: ${message}`;
  switch (code) {
    case 'TAB_AS_INDENT':
      return { problem: 'is indented with a tab, which YAML does not allow', hint: 'Indent with spaces.' };
    case 'BLOCK_AS_IMPLICIT_KEY':
      return { problem, hint: `Check the indentation here and on the next line. ${QUOTE_HINT}` };
    case 'BAD_SCALAR_START':
    case 'TAG_RESOLVE_FAILED':
      return { problem, hint: QUOTE_HINT };
    default:
      return { problem };
  }
}

/** Where the last step of a path is written, or the nearest step before it that is. */
function offsetOf(root: ParsedNode, path: Path): number {
  let node: ParsedNode | null | undefined = root;
  let [offset] = root.range;
  for (const step of path) {
    if (isMap(node)) {
      const pair: (typeof node.items)[number] | undefined = node.items.find(({ key }) => keyText(key) === step);
      offset = pair?.key.range[0] ?? offset;
      node = pair?.value;
    } else {
      node = isSeq(node) ? node.items[Number(step)] : undefined;
      offset = node?.range[0] ?? offset;
    }
  }
  return offset;
}
