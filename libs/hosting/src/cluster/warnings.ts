import { clipText } from '@berth/contracts';
import * as z from 'zod';

const PINO_WARN = 40;
const QUIET_MS = 60_000;
const GRAVE_SERVER_LINE = /\[FTL\]|PANIC:|No space left/;

const logLine = z.object({
  level: z.number(),
  msg: z.string().optional(),
  err: z.object({ message: z.string() }).optional().catch(undefined),
});

/** What a person should see of a line that a child printed, if anything. */
export function warningIn(name: string, line: string): string | undefined {
  const text = name === 'postgres' || name === 'nats' ? GRAVE_SERVER_LINE.test(line) && line : appWarning(line);
  return text ? `${name}: ${clipText(text, 500)}` : undefined;
}

function appWarning(line: string): string | undefined {
  try {
    const { level, msg, err } = logLine.parse(JSON.parse(line));
    return level >= PINO_WARN ? [...new Set([msg, err?.message])].filter(Boolean).join(' — ') : undefined;
  } catch {
    // An app prints something other than a log line only when it fails.
    return line.trim();
  }
}

/** Passes each text on at most once a minute, since an outage makes every app repeat itself. */
export function withoutRepeats(show: (text: string) => void): (text: string) => void {
  const shown = new Set<string>();
  setInterval(() => shown.clear(), QUIET_MS).unref();
  return (text) => {
    if (!shown.has(text)) show(text);
    shown.add(text);
  };
}
