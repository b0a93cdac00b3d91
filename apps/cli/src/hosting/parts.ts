/** What `berth serve` can run, and `berth up` runs all of. */
export const parts = ['api'] as const;
export type Part = (typeof parts)[number];
