import { findCluster } from '@berth/client/find-cluster';
import { openInBrowser } from '../browser';
import { connect } from '../connect';
import { printAnswer, say } from '../display/terminal';

export interface DashboardOptions {
  open: boolean;
  json?: boolean;
}

export async function dashboard({ open, json }: DashboardOptions): Promise<void> {
  const { ticket } = await connect().call('ticket', {});
  // A browser sends no fragment to a server, in a request or as a Referer.
  const url = new URL(`/#ticket=${ticket}`, findCluster().api).href;
  await printAnswer({ url }, [url], { json });
  const opened = open && (await openInBrowser(url));
  say(opened ? 'Opening it in your browser.' : 'Open this address in a browser. It works once, within five minutes.');
}
