import { expect, test } from 'vitest';
import { noSlotCause } from '../../src/core/report/no-slot.js';

test('a flag is the first cure for a full daemon only where it can be given', () => {
  expect(noSlotCause({ usesAgent: true, asService: false })).toMatch(/no free slot\. Raise its --max-agents/);
  expect(noSlotCause({ usesAgent: true, asService: true })).toMatch(/no free slot.*fewer lanes.*uninstall the service/);
});
