import fc from 'fast-check';
import { expect, test } from 'vitest';
import { iso } from '../../src/core/time.js';

test('an instant is written as JavaScript writes it, in any year', () => {
  const instants = fc.oneof(
    fc.integer({ min: -8.64e15, max: 8.64e15 }),
    fc.double({ min: -7e13, max: 3e14, noNaN: true }),
  );
  fc.assert(
    fc.property(instants, (at) => iso(at) === new Date(at).toISOString()),
    { seed: 1, numRuns: 2000 },
  );
  expect(() => iso(NaN)).toThrow(RangeError);
});
