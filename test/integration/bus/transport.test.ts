import 'reflect-metadata';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from '@berth/bus';
import { JetStreamTransport, type JetStreamContext } from '@berth/bus/transport';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, MessagePattern, Payload, RpcException } from '@nestjs/microservices';
import { AckPolicy, RetentionPolicy } from 'nats';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { startNats } from '../../support/servers';

let servers, bus, app, seen;

@Controller()
class Shop {
  @EventPattern('shop.*.paid')
  paid(@Payload() body: unknown, @Ctx() context: JetStreamContext) {
    seen.push(['paid', context.getSubject(), body]);
  }

  @EventPattern('shop.*.sent.>')
  sent(@Payload() body: unknown) {
    if (seen.push(['sent', body]) === 1 && body === 'flaky') throw new RpcException('Not yet.');
  }

  @MessagePattern('price.*')
  price(@Ctx() context: JetStreamContext) {
    seen.push(['price']);
    return { of: context.getSubject() };
  }
}

@Module({ controllers: [Shop] })
class ShopModule {}

async function ensure() {
  const { streams, consumers } = await bus.jetstreamManager();
  await streams.add({ name: 'SHOP', subjects: ['shop.>'], retention: RetentionPolicy.Workqueue });
  await consumers.add('SHOP', { durable_name: 'till', ack_policy: AckPolicy.Explicit });
}

const publish = (subject, text) => bus.jetstream().publish(subject, text);
const queued = async () => (await (await bus.jetstreamManager()).streams.info('SHOP')).state.messages;

beforeAll(async () => {
  servers = await startNats();
  bus = await connectBus(servers.natsUrl);
  await ensure();
  const strategy = new JetStreamTransport(bus, {
    consumer: { stream: 'SHOP', name: 'till', ensure },
    mayReply: ({ reply }) => reply !== 'elsewhere',
  });
  app = await NestFactory.createMicroservice(ShopModule, { strategy, logger: false });
  await app.listen();
});
beforeEach(() => void (seen = []));
afterAll(async () => {
  await app.close();
  await bus.close();
  await servers.stop();
});

it('gives each event to the handler whose pattern matches, and drops one that matches none', async () => {
  await publish('shop.a.sent.by.post', '1');
  await publish('shop.a.lost', '2');
  await publish('shop.b.paid', '{"sum":3}');
  await publish('shop.c.paid', 'not json');

  await expect.poll(queued).toBe(0);
  expect(seen).toEqual([
    ['sent', 1],
    ['paid', 'shop.b.paid', { sum: 3 }],
    ['paid', 'shop.c.paid', undefined],
  ]);
});

it('delivers an event again if its handler throws', async () => {
  await publish('shop.a.sent.late', '"flaky"');

  await expect.poll(queued).toBe(0);
  expect(seen).toEqual([
    ['sent', 'flaky'],
    ['sent', 'flaky'],
  ]);
});

/** A reader of the work queue on one subject, and the bodies that it has taken. */
async function readerOf(subject, standsBy) {
  const stream = subject.toUpperCase();
  const consumer = {
    stream,
    name: 'shared',
    async ensure() {
      const { streams, consumers } = await bus.jetstreamManager();
      await streams.add({ name: stream, subjects: [subject], retention: RetentionPolicy.Workqueue });
      await consumers.add(stream, { durable_name: 'shared', ack_policy: AckPolicy.Explicit });
    },
  };
  await consumer.ensure();
  const taken = new Set();
  const transport = new JetStreamTransport(bus, { consumer, standsBy, mayReply: () => false });
  transport.addHandler(subject, async (body) => void taken.add(body), true);
  onTestFinished(() => transport.close());
  return { taken, listen: () => transport.listen(() => undefined) };
}

it('takes the events that nobody else does when it stands by, a backlog too', async () => {
  const { taken, listen } = await readerOf('yard', true);
  await Promise.all(Array.from({ length: 1200 }, (_, at) => publish('yard', String(at))));
  await listen();

  await expect.poll(() => taken.size).toBe(1200);
  await publish('yard', '"later"');
  await expect.poll(() => taken.has('later')).toBe(true);
});

it('leaves events that come together to a reader that keeps up, when it stands by', async () => {
  const [main, spare] = [await readerOf('dock', false), await readerOf('dock', true)];
  const { consumers } = await bus.jetstreamManager();
  await Promise.all([main.listen(), spare.listen()]);
  await expect.poll(async () => (await consumers.info('DOCK', 'shared')).num_waiting).toBe(2);

  for (let sent = 40; sent <= 200; sent += 40) {
    await Promise.all(Array.from({ length: 40 }, (_, at) => publish('dock', String(sent + at))));
    await sleep(100);
  }
  await expect.poll(() => main.taken.size + spare.taken.size).toBe(200);
  expect(spare.taken.size).toBeLessThan(40);
});

it('answers a request in plain JSON, and shows no handler one that may not be answered', async () => {
  bus.publish('price.tea', '', { reply: 'elsewhere' });

  expect((await bus.request('price.tea', '', { timeout: 20_000 })).json()).toEqual({ of: 'price.tea' });
  expect(seen).toEqual([['price']]);
});
