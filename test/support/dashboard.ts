import type { Role } from '@berth/contracts';
import type { NatsConnection } from 'nats';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { chromiumPath, launchBrowser } from './browser';
import { Cluster, type ClusterOptions } from './cluster';

export { expectAccessible, expectFitsPhone, focused, PHONE, press, tabTo } from './page-checks';

export interface Holder {
  role: Role;
  /** The role, unless given. */
  name?: string;
  team?: string;
}

type Scope = Page | Locator;

/** Waits until something in `place` holds the text. */
export function shows(place: Locator, text: string | RegExp): Promise<void> {
  return place.filter({ hasText: text }).first().waitFor();
}

/** A cluster and a Chromium that looks at it. The pages' content security policy stays on. */
class Dashboard {
  cluster!: Cluster;
  /** The administrator's, for the reports of simulated nodes. */
  bus!: NatsConnection;
  /** Where the finders look, unless they are told another place. */
  page!: Page;
  /** The address and the referrer of every request of every page. */
  readonly requested: string[] = [];
  /** What the pages threw or logged as an error, breaches of the content security policy included. */
  readonly faults: string[] = [];
  private browser?: Browser;

  readonly card = (name: string | RegExp, on: Scope = this.page): Locator =>
    on.getByRole('region', { name, exact: true });

  readonly row = (table: string, text: string | RegExp, on: Scope = this.page): Locator =>
    on.getByRole('table', { name: table, exact: true }).getByRole('row').filter({ hasText: text });

  readonly link = (name: string | RegExp, on: Scope = this.page): Locator =>
    on.getByRole('link', { name, exact: true }).first();

  readonly button = (name: string | RegExp, on: Scope = this.page): Locator =>
    on.getByRole('button', { name, exact: true }).first();

  readonly follow = (name: string | RegExp, on: Scope = this.page): Promise<void> => this.link(name, on).click();

  /** A page in a browser profile of its own, in which nobody has signed in. */
  readonly newPage = async (options?: BrowserContextOptions): Promise<Page> => {
    this.browser ??= await launchBrowser();
    const { api, ca } = this.cluster.connection;
    // A browser cannot be told to trust an authority for one page.
    const page = await this.browser.newPage({ baseURL: api, ignoreHTTPSErrors: ca !== undefined, ...options });
    page.setDefaultTimeout(60_000);
    page.on('request', (request) => this.requested.push(`${request.url()} ${request.headers().referer ?? ''}`));
    page.on('pageerror', ({ message }) => this.faults.push(message));
    page.on('console', (line) => {
      if (line.type() === 'error' && !line.text().startsWith('Failed to load resource')) this.faults.push(line.text());
    });
    return page;
  };

  /** A new page at `/`, signed in with a token, or with a new one for this holder. */
  readonly signIn = async (who: string | Holder, options?: BrowserContextOptions): Promise<Page> => {
    const token = typeof who === 'string' ? who : await this.issueToken(who);
    const page = await this.newPage(options);
    await page.goto('/');
    await page.getByLabel('token').fill(token);
    await page.keyboard.press('Enter');
    await this.button('Sign out', page).waitFor();
    return page;
  };

  readonly issueToken = async ({ role, name = role, team }: Holder): Promise<string> =>
    (await this.cluster.api.call('issueToken', { params: { role, name }, query: { team } })).token;

  async start({ signedIn = true, ...options }: ClusterOptions & { signedIn?: boolean }): Promise<void> {
    this.cluster = await Cluster.start({ agent: false, ...options });
    this.bus = await this.cluster.connectNats(undefined, { ca: this.cluster.connection.ca });
    this.page = await (signedIn ? this.signIn(this.cluster.connection.token) : this.newPage());
  }

  async stop(): Promise<void> {
    await Promise.all([this.browser?.close(), this.cluster?.stop()]);
  }
}

/**
 * One cluster without an agent for the tests of a file, and a page on which the administrator has signed in. A test
 * fails if a page had a fault while it ran, and is skipped if there is no Chromium.
 *
 * @example
 * const dashboard = useDashboard();
 * const { row } = dashboard;
 * it('lists a node', async () => {
 *   await report(dashboard.bus, 'n1', 'berth.node.telemetry', telemetry);
 *   await shows(row('Nodes', 'n1'), 'ready');
 *   await expectAccessible(dashboard.page);
 *   await expectFitsPhone(dashboard.page, row('Nodes', 'n1').getByText('ready'));
 * });
 */
export function useDashboard(options: Parameters<Dashboard['start']>[0] = {}): Dashboard {
  const dashboard = new Dashboard();
  beforeAll(() => chromiumPath && dashboard.start(options));
  beforeEach(({ skip }) => skip(!chromiumPath, 'There is no chromium on PATH.'));
  afterEach(() => expect(dashboard.faults.splice(0)).toEqual([]));
  afterAll(() => dashboard.stop());
  return dashboard;
}
