/** Never set back or forward, and the same for every process of a machine. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}
