import type { Problem } from '@berth/contracts';
import type { YAMLError } from 'yaml';

const QUOTE_HINT = 'Put quotes around text that holds ": " or " #", or that begins with a symbol.';

/** What comes along when text is pasted from a page. The parser's own words for these name only the symptom. */
const SLIPS: [RegExp, Problem][] = [
  [
    /\u00A0/,
    { problem: 'has a no-break space (U+00A0), which YAML takes for a letter', hint: 'Retype it as a space.' },
  ],
  [/^\s*```/, { problem: 'is a Markdown fence, which is no part of YAML or JSON', hint: 'Remove the ``` lines.' }],
  [/^\s*\/[/*]/, { problem: 'is a comment of a kind that YAML and JSON do not have', hint: 'Begin a comment with #.' }],
];

/** Words a parser's error, given the line that it points at. */
export function syntaxProblem({ code, message }: YAMLError, line: string): Problem {
  const [, slip] = SLIPS.find(([pattern]) => pattern.test(line)) ?? [];
  if (slip) return slip;

  const problem = `is not valid YAML or JSON: ${message}`;
  switch (code) {
    case 'TAB_AS_INDENT':
      return { problem: 'is indented with a tab, which YAML does not allow', hint: 'Indent with spaces.' };
    case 'MULTILINE_IMPLICIT_KEY':
      return { problem, hint: 'Does the key lack its colon, or the space after it?' };
    case 'BLOCK_AS_IMPLICIT_KEY':
      return { problem, hint: `Check the indentation here and on the next line. ${QUOTE_HINT}` };
    case 'BAD_SCALAR_START':
    case 'TAG_RESOLVE_FAILED':
      return { problem, hint: QUOTE_HINT };
    default:
      return { problem };
  }
}
