import { DAY_MS, HOUR_MS, InputError, parseDuration, quoteValue, SECOND_MS } from '@berth/contracts';
import { readSource } from '@berth/documents/source';
import { LOGIN_HINT, type Scope, type Server } from '@berth/traces/containers';
import { momentOf } from './moment';

const MAX_HISTORY_MS = 90 * DAY_MS;
/** What a header may hold. */
const VISIBLE = /^[!-~]+$/;

export interface PrometheusFlags {
  prometheus: string;
  namespace?: string[];
  selector?: string[];
  history?: string;
  until?: string;
  tenant?: string;
  ca?: string;
}

function refusal(key: string, problem: string, hint?: string): InputError {
  return new InputError({ where: { key }, problem, hint });
}

/** What was typed is never repeated, since it may hold a password. */
function urlOf(typed: string): string {
  const whole = typed.includes('://') ? typed : `http://${typed}`;
  if (/^[^/]*\/\/[^?]*:[^?]*@|^[^/]*\/\/[^/]*@/.test(whole)) {
    throw refusal('--prometheus', 'must not hold a login, which others on this machine could read.', LOGIN_HINT);
  }
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw refusal('--prometheus', 'must be an address such as http://localhost:9090');
  }
  // People copy the address of the server's own page, or of its API.
  return url.origin + url.pathname.replace(/(\/api\/v1(\/query|\/query_range)?|\/graph|\/query)?\/*$/, '');
}

function loginOf(env: NodeJS.ProcessEnv): Server['login'] {
  const { BERTH_PROMETHEUS_USER: user, BERTH_PROMETHEUS_PASSWORD: password = '' } = env;
  const token = env.BERTH_PROMETHEUS_TOKEN?.trim().replace(/^Bearer +/i, '');
  if (token && user) throw refusal('BERTH_PROMETHEUS_TOKEN', 'cannot be used with BERTH_PROMETHEUS_USER', 'Unset one.');
  if (token && !VISIBLE.test(token)) throw refusal('BERTH_PROMETHEUS_TOKEN', 'holds a character that no token has');
  if (token) return { token };
  if (password && !user) throw refusal('BERTH_PROMETHEUS_PASSWORD', 'needs BERTH_PROMETHEUS_USER');
  return user ? { user, password } : undefined;
}

export async function serverOf({ prometheus, tenant, ca: caFile }: PrometheusFlags): Promise<Server> {
  const url = urlOf(prometheus);
  if (tenant !== undefined && !VISIBLE.test(tenant)) throw refusal('--tenant', `cannot be ${quoteValue(tenant)}`);
  if (caFile !== undefined && !url.startsWith('https:')) throw refusal('--ca', 'needs an address with https://');
  const ca = caFile === undefined ? undefined : (await readSource(caFile)).text;
  if (ca?.includes('-----BEGIN CERTIFICATE-----') === false) throw refusal('--ca', 'holds no certificate in PEM form');
  return { url, login: loginOf(process.env), tenant, ca };
}

function labelOf(pair: string): [string, string] {
  const [, label, , value] = /^([a-zA-Z_]\w*)=(?![~=])(["']?)(.+)\2$/.exec(pair) ?? [];
  if (label === undefined || value === undefined) {
    throw refusal('--selector', `must be a label and its value, such as cluster=prod, not ${quoteValue(pair)}`);
  }
  return [label, value];
}

export function scopeOf({ namespace = [], selector = [], history = '14d', until }: PrometheusFlags): Scope {
  const items = (lists: string[]): string[] => lists.flatMap((list) => list.split(',')).map((item) => item.trim());
  const namespaces = [...new Set(items(namespace))];
  const odd = namespaces.find((name) => !/^[a-z0-9-]{1,63}$/.test(name));
  if (odd !== undefined) throw refusal('--namespace', `must be the name of a namespace, not ${quoteValue(odd)}`);

  // Prometheus's users are used to weeks.
  const historyMs = parseDuration(history.replace(/^(\d+)w$/, (_, weeks: string) => `${7 * Number(weeks)}d`)) ?? 0;
  if (historyMs < HOUR_MS || historyMs > MAX_HISTORY_MS) {
    throw refusal('--history', `must be a duration from 1h to 90d, not ${quoteValue(history)}`);
  }
  const moment = momentOf('--until', until);
  const untilMs = SECOND_MS * Math.floor((moment === undefined ? Date.now() : Date.parse(moment)) / SECOND_MS);
  return { fromMs: untilMs - historyMs, untilMs, namespaces, labels: Object.fromEntries(items(selector).map(labelOf)) };
}
