/* Nest's keys for the connections, whose types are interfaces. */

export const DATABASE = Symbol('Database');
export const BUS = Symbol('NatsConnection');
