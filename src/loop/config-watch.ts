// Whether the config files still mean what was approved. YAML is parsed only when a file's bytes have changed.
import { parseFleetFile } from '../config/fleet-file.js';
import { readConfigFile } from '../config/hash.js';
import { parseLoopFile } from '../config/loop-file.js';
import { isProblem } from '../core/base/problem.js';
import { blind, known, messageOf, type Reading } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import { configChanges, meansTheSame } from '../core/loop/config-change.js';
import { DEFAULT_FLEET } from '../core/loop/config.js';
import type { Approval } from '../core/loop/state.js';
import { fleetFile, type FleetApproval } from '../project/fleet-approval.js';
import type { Project } from '../project/project.js';
import type { Loop } from './loop.js';

export type ConfigState =
  | { readonly is: 'approved' }
  /** Other bytes, with the same meaning. */
  | { readonly is: 'reworded'; readonly fileHash: string }
  | { readonly is: 'differs'; readonly why: string; readonly cure: string };

const APPROVED = { is: 'approved' } as const;

/** `cure` is for a file that has mistakes. */
function compared(cure: string, compare: () => ConfigState): Reading<ConfigState> {
  try {
    return known(compare());
  } catch (error) {
    // A file that is wrong is certainly not the approved one. One that cannot be read might be.
    return isProblem(error) && error.code === 'config'
      ? known({ is: 'differs', why: error.message, cure })
      : blind(messageOf(error));
  }
}

export function loopConfigState(loop: Loop, approval: Approval | null): Reading<ConfigState> {
  const cure = `loopctl approve ${loop.name}`;
  return compared(`loopctl edit ${loop.name}`, () => {
    const file = readConfigFile(loop.configFile);
    if (file === null)
      return { is: 'differs', why: `${loop.configFile} is missing`, cure: `loopctl edit ${loop.name}` };
    if (approval && approval.root !== loop.project.root)
      return { is: 'differs', why: `the project was moved or copied from ${approval.root}`, cure };
    if (file.hash === approval?.fileHash) return APPROVED;
    const config = parseLoopFile(file.bytes, loop.configFile);
    if (approval === null) return { is: 'differs', why: 'loop.yaml has not been approved', cure };
    if (meansTheSame(config, approval.config)) return { is: 'reworded', fileHash: file.hash };
    return {
      is: 'differs',
      why: `loop.yaml has changed since it was approved (${oneLine(configChanges(approval.config, config).join('; '), 400)})`,
      cure,
    };
  });
}

export function fleetConfigState(project: Project, approved: Reading<FleetApproval>): Reading<ConfigState> {
  if (!approved.known) return approved;
  const cure = 'loopctl fleet approve';
  return compared(cure, () => {
    const file = readConfigFile(fleetFile(project));
    if ((file?.hash ?? null) === approved.value.fileHash) return APPROVED;
    const config = file ? parseFleetFile(file.bytes, fleetFile(project)) : DEFAULT_FLEET;
    if (meansTheSame(config, approved.value.config)) return APPROVED;
    const how = file === null ? 'has been deleted' : approved.value.fileHash === null ? 'is new' : 'has changed';
    return { is: 'differs', why: `fleet.yaml ${how}, and that has not been approved`, cure };
  });
}
