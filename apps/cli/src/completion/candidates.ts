import type { Argument, Command, Option } from 'commander';
import { KindArgument } from '../flags/kind-argument';

export interface Candidate {
  word: string;
  description?: string;
}

/** The ids and names of the cluster's items of a kind, such as `job`. None for a word that is no kind. */
export type LookUp = (kind: string) => Promise<Candidate[]>;

/** The kinds of item that a placeholder stands for, where it is not simply their name. */
const KINDS_BY_PLACEHOLDER: Record<string, string[]> = {
  subject: ['service', 'job', 'node'],
  work: ['service', 'job', 'run'],
};

interface Place {
  command: Command;
  /** The command's arguments so far. */
  given: string[];
  /** The option whose value comes next. */
  pending?: Option;
  /** What follows is no option. */
  pastOptions: boolean;
}

function optionOf({ options }: Command, flag: string): Option | undefined {
  return options.find(({ long, short }) => flag === long || flag === short);
}

function placeAfter(program: Command, words: string[]): Place {
  let place: Place = { command: program, given: [], pastOptions: false };
  for (const word of words) {
    const { command, given, pending, pastOptions } = place;
    const subcommand = given.length === 0 ? command.commands.find((each) => each.name() === word) : undefined;
    if (pending) place.pending = undefined;
    else if (!pastOptions && word === '--') place.pastOptions = true;
    else if (!pastOptions && word.startsWith('-')) place.pending = [optionOf(command, word)].find((o) => o?.required);
    else if (subcommand) place = { command: subcommand, given: [], pastOptions: false };
    else given.push(word);
  }
  return place;
}

const plain = (words: string[]): Candidate[] => words.map((word) => ({ word }));

async function itemsOf(placeholder: string, lookUp: LookUp): Promise<Candidate[]> {
  return (await Promise.all((KINDS_BY_PLACEHOLDER[placeholder] ?? [placeholder]).map(lookUp))).flat();
}

/** `--after <job>` takes a job, and so does `--job <id>`. */
async function valuesOf(option: Option, lookUp: LookUp): Promise<Candidate[]> {
  if (option.argChoices) return plain(option.argChoices);
  const placeholder = /<(\w+)/.exec(option.flags)?.[1] ?? '';
  return itemsOf(['id', 'name'].includes(placeholder) ? option.name() : placeholder, lookUp);
}

async function argumentsAt({ command, given }: Place, lookUp: LookUp): Promise<Candidate[]> {
  const all = command.registeredArguments;
  const argument: Argument | undefined = all[given.length] ?? all.find(({ variadic }) => variadic);
  if (!argument) return [];
  if (argument instanceof KindArgument) return plain(argument.kinds);
  if (argument.argChoices) return plain(argument.argChoices);
  const [first] = all;
  const placeholder = first instanceof KindArgument ? first.kindOf(given[0] ?? '') : argument.name();
  return (await itemsOf(placeholder ?? '', lookUp)).filter(({ word }) => !given.includes(word));
}

async function candidatesAt(place: Place, last: string, lookUp: LookUp): Promise<Candidate[]> {
  const { command, given, pending, pastOptions } = place;
  const help = command.createHelp();
  // From its program on, a command line is the user's own.
  if (command.registeredArguments[0]?.name() === 'command' && given.length > 0) return [];
  if (pending) return valuesOf(pending, lookUp);
  if (last.startsWith('-') && !pastOptions) {
    const [, flag] = /^(--[\w-]+)=/.exec(last) ?? [];
    const option = flag === undefined ? undefined : optionOf(command, flag);
    if (option) return (await valuesOf(option, lookUp)).map((each) => ({ ...each, word: `${flag}=${each.word}` }));
    return help
      .visibleOptions(command)
      .map(({ long, short, description }) => ({ word: long ?? short ?? '', description }));
  }
  if (command.commands.length === 0) return argumentsAt(place, lookUp);
  return help
    .visibleCommands(command)
    .map((each) => ({ word: each.name(), description: help.subcommandDescription(each) }));
}

/** What the last of `words`, which may be empty, could become. */
export async function complete(program: Command, words: string[], lookUp: LookUp): Promise<Candidate[]> {
  const last = words.at(-1) ?? '';
  const candidates = await candidatesAt(placeAfter(program, words.slice(0, -1)), last, lookUp);
  const matching = candidates.filter(({ word }) => word.startsWith(last));
  return [...new Map(matching.map((each) => [each.word, each])).values()];
}
