/** Whether JSON text nests deeper than `limit`, found without parsing it: each level costs a parser memory. */
export function nestsDeeperThan(json: string, limit: number): boolean {
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < json.length; index++) {
    const character = json[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += Number(character === '\\');
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > limit) return true;
  }
  return false;
}
