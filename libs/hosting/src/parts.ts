/** What `berth serve` can run, and `berth up` runs all of. */
export const parts = ['placement', 'reputation', 'sizing', 'api'] as const;
export type Part = (typeof parts)[number];
