import { mkdirSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { whyCostIsUnmeasurable } from '../agents/pricing.js';
import { renderLoopFile, type LoopDraft } from '../config/template.js';
import { agentsOf } from '../core/loop/agents.js';
import { acceptAll } from '../core/loop/approval.js';
import { insist, isProblem, Problem } from '../core/base/problem.js';
import { NEW_LOOP } from '../core/loop/state.js';
import { registriesFor } from '../core/sandbox/registries.js';
import { withLock } from '../disk/lock.js';
import { statIfPresent } from '../disk/read.js';
import { replaceFile } from '../disk/replace.js';
import { readLoopEnvironment } from '../loop/environment.js';
import { refuseInsideTick } from '../loop/inside.js';
import { loopExists, type Loop } from '../loop/loop.js';
import { isSandboxed, trySandboxAside } from '../loop/sandbox.js';
import { updateLoop } from '../loop/update.js';
import { createGuardian } from '../process/guardian.js';
import type { Project } from '../project/project.js';
import { proposedSetup } from '../workspace/lockfiles.js';
import { afterApproval, type Approved } from './approve.js';
import { scaffoldProject } from './scaffold.js';
import { resolveConfig } from './resolve-config.js';

/** A tick may use this share of the whole budget, and is charged it when its cost is unknown. */
const SHARE_PER_TICK = 1 / 4;

function refuseIfTaken(loop: Loop): void {
  if (!loopExists(loop)) return;
  throw new Problem(
    'usage',
    `there is already a loop ${loop.name}.\nChange it: loopctl edit ${loop.name}\nOr remove it: loopctl remove ${loop.name}`,
  );
}

/** A package of a JavaScript monorepo has no lockfile of its own, and is installed from the nearest one above it. */
export function setupFor(folder: string, { repository }: Project): string | undefined {
  const own = proposedSetup(folder);
  if (own !== undefined || statIfPresent(join(folder, 'package.json')) === null) return own;
  const depth = (repository?.prefix ?? '').split('/').length - 1;
  for (let level = 1, up = '..'; level <= depth; level++, up = posix.join(up, '..')) {
    const above = proposedSetup(join(folder, up));
    if (above !== undefined && /^(?:npm|pnpm|yarn|bun) /.test(above)) return `cd ${up} && ${above}`;
  }
  return undefined;
}

function completed({ project }: Loop, draft: LoopDraft): LoopDraft {
  const inWorktree = draft.workspace
    ? draft.workspace === 'worktree'
    : (draft.agent ?? draft.sandbox ?? draft.lanes) !== undefined && project.repository !== null;
  // Each lane reserves its share, so with many a quarter would leave them no room.
  const share = Math.min(SHARE_PER_TICK, 1 / (2 * (draft.lanes ?? 1)));
  const costPerTick = draft.maxCost === undefined ? undefined : Number((draft.maxCost * share).toPrecision(3));
  const setup = draft.setup ?? (inWorktree ? setupFor(project.root, project) : undefined);
  return {
    ...draft,
    costPerTick: draft.costPerTick ?? costPerTick,
    tokensPerTick: draft.lanes && draft.maxTokens && Math.ceil(draft.maxTokens * share),
    workspace: draft.workspace ?? (draft.lanes && draft.agent === undefined ? 'worktree' : undefined),
    setup,
    sandbox: draft.sandbox && registriesFor(setup ?? ''),
  };
}

/** Writes a loop and approves it. Nothing is written unless all of it is valid. */
export async function createLoop(loop: Loop, draft: LoopDraft, readPrompt: () => Buffer | null): Promise<Approved> {
  const { project } = loop;
  refuseInsideTick(project, 'create');
  refuseIfTaken(loop);
  const prompt = readPrompt();
  const bytes = Buffer.from(renderLoopFile(completed(loop, draft)));
  const offer = await resolveConfig(loop, NEW_LOOP, bytes).catch((error: unknown) => {
    // The file does not exist yet, so its name and lines would mislead.
    throw isProblem(error)
      ? new Problem(error.code, error.message.replaceAll(loop.configFile, '').replace(/^(?::\d+)*: /gm, ''))
      : error;
  });
  const { config } = offer.approval;
  const unmeasurable = agentsOf(config)
    .map((agent) => whyCostIsUnmeasurable(agent.config))
    .find(Boolean);
  if (unmeasurable && config.limits.cost !== null) {
    throw new Problem(
      'usage',
      `--max-cost could never be measured: ${unmeasurable}\nAdd --prices INPUT,OUTPUT (dollars per million tokens), or use --max-tokens instead`,
    );
  }
  if (isSandboxed(config)) {
    const environment = insist(readLoopEnvironment(loop, config));
    const { verdict, reason } = await trySandboxAside(loop, config, environment, createGuardian(project.host));
    if (verdict !== 'pass') throw new Problem('blind', reason);
  }

  mkdirSync(project.store, { recursive: true });
  const { state, result: accepts } = await withLock(project.locks, join(project.store, 'create.lock'), async () => {
    refuseIfTaken(loop);
    const hadFolder = statIfPresent(loop.dir) !== null;
    try {
      scaffoldProject(loop.project);
      mkdirSync(loop.dir, { recursive: true });
      if (prompt !== null) replaceFile(join(loop.dir, 'PROMPT.md'), prompt);
      replaceFile(loop.configFile, bytes);
      return await updateLoop(loop, (current, now) => {
        const acceptance = acceptAll(current, { ...offer, drift: null, renew: false, reason: 'created' }, now);
        return { events: acceptance.events, result: acceptance.accepts };
      });
    } catch (error) {
      if (statIfPresent(loop.journal) === null)
        rmSync(hadFolder ? loop.configFile : loop.dir, { recursive: true, force: true });
      throw error;
    }
  });
  return { state, accepts, warnings: await afterApproval(loop, state, bytes) };
}
