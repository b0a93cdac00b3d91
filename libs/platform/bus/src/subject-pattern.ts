/** A test of subjects by NATS's rules: `*` stands for one token, and a final `>` for one or more. */
export function subjectMatcher(pattern: string): RegExp {
  const tokens = pattern.split('.').map((token, index, all) => {
    if (token === '*') return '[^.]+';
    if (token === '>' && index === all.length - 1) return '.+';
    return token.replace(/[\\^$*+?()[\]{}|]/g, '\\$&');
  });
  return new RegExp(`^${tokens.join('\\.')}$`, 's');
}
