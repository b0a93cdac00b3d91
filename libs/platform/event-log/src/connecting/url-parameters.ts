import { InputError } from '@berth/contracts';

const VARIABLE = 'BERTH_DATABASE_URL';
const FORM = 'postgres://USER:PASSWORD@HOST:PORT/DATABASE';
const ESCAPE_HINT = 'In a password, write "/" as %2F, "?" as %3F and "%" as %25.';

/** A password may hold "@", "#" and "?" as they are. `URL` reads neither those nor a list of hosts. */
const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^/?]*|[^/@=]*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/i;
const HOST_AND_PORT = /^(?:\[([^\]]+)\]|([^:[\]\s]*))(?::(\d*))?$/;
const FRAGMENT = /#[^=&@/]*$/;

export type Environment = Partial<Record<string, string>>;

/** One setting, with the name under which it was given. */
export interface Parameter {
  value: string;
  inUrl: boolean;
  /** An error that names the parameter of the URL, or the variable. */
  refusal(problem: string, hint?: string): InputError;
}

/** Never quotes the URL, which holds a password. */
export function urlRefusal(problem: string, hint?: string): InputError {
  return new InputError({ where: { key: VARIABLE }, problem, hint });
}

function decode(text: string, part: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw urlRefusal(`${part} has a "%" that begins no escape.`, 'Write a "%" as %25.');
  }
}

/** The parts of a database URL under libpq's names. What no caller takes is left for the driver and the server. */
export class UrlParameters {
  private readonly parts: Environment;
  /** The values are still encoded. */
  private readonly query = new Map<string, string>();

  constructor(
    url: string,
    private readonly env: Environment,
  ) {
    const [whole, login = '', servers = '', database = '', query = ''] =
      URL_PARTS.exec(url.replace(FRAGMENT, '')) ?? [];
    if (whole === undefined) throw urlRefusal(`must have the form ${FORM}.`);
    const addresses = servers.split(/,|%2C/i).map((server) => {
      const [matched, bracketed, host = bracketed, port] = HOST_AND_PORT.exec(server) ?? [];
      if (matched !== undefined) return { host, port };
      throw urlRefusal(
        `must have the form ${FORM}.`,
        `A port is a number, and an IPv6 address stands in [brackets]. ${ESCAPE_HINT}`,
      );
    });
    const [user = '', ...password] = login.split(':');
    this.parts = {
      user,
      password: password.join(':'),
      host: addresses.map(({ host }) => host).join(),
      port: addresses.some(({ port }) => port) ? addresses.map(({ port }) => port).join() : '',
      dbname: database,
    };
    for (const pair of query.split('&').filter(Boolean)) {
      const [name = '', ...value] = pair.split('=');
      this.query.set(decode(name, 'a parameter'), value.join('='));
    }
  }

  /** The value from the query, or else from the rest of the URL, or else from `variable`. An empty one is none. */
  take(name: string, variable?: string): Parameter | undefined {
    const written = this.query.get(name) || this.parts[name];
    this.query.delete(name);
    if (written) {
      const refusal: Parameter['refusal'] = (problem, hint) => urlRefusal(`${name} ${problem}`, hint);
      return { value: decode(written, name), inUrl: true, refusal };
    }
    const value = variable && this.env[variable];
    if (!value) return undefined;
    return {
      value,
      inUrl: false,
      refusal: (problem, hint) => new InputError({ where: { key: variable }, problem, hint }),
    };
  }

  /** As `take`, for a setting that is one of a few words. */
  choose<const Word extends string>(
    name: string,
    variable: string | undefined,
    words: readonly Word[],
  ): (Parameter & { value: Word }) | undefined {
    const parameter = this.take(name, variable);
    if (!parameter) return undefined;
    const value = words.find((word) => word === parameter.value);
    if (value !== undefined) return { ...parameter, value };
    throw parameter.refusal(`must be one of ${words.join(', ')}, not "${parameter.value}".`);
  }

  /** The parameters that have not been taken. */
  rest(): URLSearchParams {
    return new URLSearchParams(
      [...this.query].map(([name, value]) => `${encodeURIComponent(name)}=${value}`).join('&'),
    );
  }
}
