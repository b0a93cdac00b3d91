import { InputError, quoteValue } from '@berth/contracts';
import type { LoggerService } from '@nestjs/common';
import { pino, type DestinationStream, type Logger } from 'pino';

export type { Logger };

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'];

function chosenLevel(): string {
  const typed = process.env.BERTH_LOG_LEVEL ?? '';
  const level = typed.trim().toLowerCase() || 'info';
  if (LEVELS.includes(level)) return level;
  throw new InputError({ problem: `BERTH_LOG_LEVEL must be one of ${LEVELS.join(', ')}, not ${quoteValue(typed)}.` });
}

/** JSON lines on standard error, from the level in `BERTH_LOG_LEVEL` up. */
export function createLogger(name: string): Logger {
  return pino({ name, level: chosenLevel() }, standardError());
}

/** Drops a line that cannot be written, as on a full disk, since a throw would break whatever was being logged. */
function standardError(): DestinationStream {
  const open = (): DestinationStream => pino.destination({ fd: 2, sync: true });
  let stream = open();
  return {
    write(line) {
      try {
        stream.write(line);
      } catch {
        // The stream that failed would keep every line that it could not write.
        stream = open();
      }
    },
  };
}

/** Nest's own messages, with its start-up chatter at the debug level. */
export function nestLogger(logger: Logger): LoggerService {
  return {
    log: (message: unknown) => logger.debug(message),
    warn: (message: unknown) => logger.warn(message),
    error: (message: unknown) => logger.error(message),
  };
}
