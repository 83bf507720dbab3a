/** Why a round is late when nothing else is wrong. `service install` takes none of the daemon's flags. */
export function noSlotCause({ usesAgent, asService }: { usesAgent: boolean; asService: boolean }): string {
  const flags = `${usesAgent ? '--max-agents or ' : ''}--max-ticks`;
  if (!asService) return `the daemon has no free slot. Raise its ${flags}`;
  return `the daemon has no free slot, and the service cannot be given more. Spread the schedules or use fewer lanes, or else uninstall the service and start \`loopctl daemon\` with a higher ${flags}`;
}
