import { DEFAULT_TEAM, formatTime, teamOf, type Launch, type LogEvent, type SecretView } from '@berth/contracts';
import type { Touched, View } from '@berth/decider';
import type { WaitReason } from '../queue/queue';
import type { Run } from '../runs/run';
import type { StateView } from '../state';

/* This folder knows which attachment each secret is, and which attachments work still needs. It never sees content. */

export interface Secret {
  name: string;
  team: string;
  attachment: string;
  owner?: string;
  setAtMs: number;
}

export interface SecretChange extends Pick<Secret, 'name' | 'attachment'> {
  /** It had no value before. */
  isNew: boolean;
}

export function secretKey(team: string, name: string): string {
  return `${team}/${name}`;
}

export function missingSecret({ secrets }: StateView, team: string, launch: View<Launch>): WaitReason | undefined {
  const secret = launch.secrets && Object.values(launch.secrets).find((name) => !secrets.has(secretKey(team, name)));
  if (secret === undefined) return undefined;
  const command = `berth secret set ${secret}${team === DEFAULT_TEAM ? '' : ` --team ${team}`}`;
  const message = `Team ${team} has no secret named ${secret}; give it a value with ${command}.`;
  return { code: 'unknownSecret', message, secret };
}

/** A run gets the values that its secrets have when it is assigned. */
export function secretValuesOf(
  state: StateView,
  team: string,
  launch: View<Launch>,
): Record<string, string> | undefined {
  if (!launch.secrets) return undefined;
  const values = Object.entries(launch.secrets).flatMap(([variable, name]) => {
    const secret = state.secrets.get(secretKey(team, name));
    return secret ? [[variable, secret.attachment] as const] : [];
  });
  return Object.fromEntries(values);
}

/** Whether one of a launch's secrets has had a new value since a run of it was assigned. */
export function hasOldSecret(state: StateView, run: View<Run>, launch: View<Launch>): boolean {
  return Object.values(secretValuesOf(state, run.team, launch) ?? {}).some((id) => !run.attachments?.includes(id));
}

export function touchSecret(state: StateView, { type, data }: LogEvent, touched: Touched[]): void {
  if (type !== 'berth.secret.set' && type !== 'berth.secret.deleted') return;
  const key = secretKey(teamOf(data), data.name);
  const view = (): SecretView | undefined => {
    const secret = state.secrets.get(key);
    if (!secret) return undefined;
    return {
      id: secret.name,
      team: secret.team,
      owner: secret.owner,
      status: 'set',
      setAt: formatTime(secret.setAtMs),
    };
  };
  touched.push({ model: 'secrets', key, view });
}
