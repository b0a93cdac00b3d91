import { MINUTE_MS } from '@berth/contracts';
import { expect, it } from 'vitest';
import { Tickets } from './tickets';

it('gives the token for a ticket once, within five minutes', () => {
  const tickets = new Tickets();
  const [prompt, late] = [tickets.issue('secret', 0), tickets.issue('secret', 0)];
  expect(tickets.redeem(prompt, 5 * MINUTE_MS - 1)).toBe('secret');
  expect(tickets.redeem(prompt, 5 * MINUTE_MS - 1)).toBeUndefined();
  expect(tickets.redeem(late, 5 * MINUTE_MS)).toBeUndefined();
});

it('holds only the latest thousand', () => {
  const tickets = new Tickets();
  const [first, second] = Array.from({ length: 1001 }, () => tickets.issue('secret', 0));
  expect([tickets.redeem(first, 0), tickets.redeem(second, 0)]).toEqual([undefined, 'secret']);
});
