// In place, in git. Drift counts from the tree as the tick found it: between ticks the checkout is the person's.
import { readConfigFile } from '../config/hash.js';
import { LOOP_NAME } from '../core/loop/config.js';
import { tolerate, type Finding, type Findings } from '../core/tick/drift.js';
import type { Approval, Tolerated } from '../core/loop/state.js';
import type { Instant } from '../core/base/time.js';
import { gateScripts, scopeOf } from '../core/tick/scope.js';
import { git, together } from '../git/git.js';
import { isAncestor, resolve, setRef, treeOf } from '../git/refs.js';
import { pruneIndexes, snapshot, type Tracked } from '../git/snapshot.js';
import { loopAt, loopExists, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { fleetFile, readFleetApproval } from '../project/fleet-approval.js';
import type { Project } from '../project/project.js';
import { copyIgnoreRules } from './excludes.js';
import { innerFindings, inspectFiles, stagedChanges, versionFindings } from './inspect-files.js';
import { keptRef, personsCheckout, trackedFor } from './location.js';
import { keepOwnObjects, TICKS_KEPT } from './own-objects.js';
import { isPattern, scriptFindings } from './scripts.js';
import type { LaneHolder } from './workspace.js';

const HEAD = 'HEAD';

async function lastCommit(tracked: Tracked): Promise<{ head: string | null; committed: string }> {
  const { checkout } = tracked;
  const [head] = await together([resolve(checkout, 'HEAD'), copyIgnoreRules(tracked)]);
  return {
    head,
    committed: head === null ? await git(checkout, ['mktree'], { stdin: '' }) : await treeOf(checkout, head),
  };
}

/** A script may be one that git ignores, as all in `.loops/` are. A check may build what it runs, and a gate cannot. */
function ignorableScripts({ project }: Loop, approval: Approval): Finding[] {
  const ofChecks = scopeOf(approval, []).guarded.filter((script) => script.startsWith('.loops/'));
  return scriptFindings(
    project.root,
    [...ofChecks, ...gateScripts(approval)].filter((script) => !isPattern(script)),
  );
}

export async function checkoutBaseline({ loop, approval, state, lane }: LaneHolder): Promise<Tolerated> {
  const tracked = trackedFor(loop, approval);
  const { head, committed } = await lastCommit(tracked);
  const [found, staged] = await together([snapshot(tracked, committed), stagedChanges(tracked.checkout, head)]);
  pruneIndexes(tracked, [committed, found.tree]);
  const trees = [found.tree, lane.reviewFrom ?? [], lane.open?.startTree ?? []].flat();
  const dropsOld = state.iterations % TICKS_KEPT === TICKS_KEPT - 1;
  await together([
    keepOwnObjects(loop, tracked.checkout, { trees, committed, dropsOld }),
    head && setRef(personsCheckout(loop.project), keptRef(loop, 'accepted'), head),
  ]);
  const findings = [
    ...versionFindings(loop.project, staged, 'staged'),
    ...(await innerFindings(loop.project, tracked.checkout, found)),
    ...ignorableScripts(loop, approval),
  ];
  const { stamps } = tolerate({ tree: found.tree, changes: [], findings });
  return { tree: found.tree, stamps: head === null ? stamps : { ...stamps, [HEAD]: head } };
}

/** A person may create, approve or remove loops while a tick runs in their checkout. The tick itself can do none of that. */
export function isPersonsDoing(project: Project, path: string, since: Instant): boolean {
  const [top, name = '', ...rest] = path.split('/');
  if (top !== '.loops') return false;
  if (name === 'fleet.yaml') {
    const approved = readFleetApproval(project);
    return approved.known && approved.value.fileHash === (readConfigFile(fleetFile(project))?.hash ?? null);
  }
  if (rest.length === 0 || !LOOP_NAME.test(name)) return false;
  const other = loopAt(project, name);
  if (!loopExists(other)) return readConfigFile(`${project.root}/${path}`) === null;
  const state = readLoop(other);
  return state.known && state.value.approval !== null && state.value.approval.at >= since;
}

export async function inspectCheckout(
  loop: Loop,
  approval: Approval,
  baseline: Tolerated,
  since: Instant,
): Promise<Findings> {
  const tracked = trackedFor(loop, approval);
  const { checkout } = tracked;
  const head = await resolve(checkout, 'HEAD');
  const was = baseline.stamps[HEAD];
  const moved = head !== null && head !== was;
  const commits = moved
    ? (await git(checkout, ['rev-list', head, ...(was ? [`^${was}`] : [])])).split('\n').filter(Boolean)
    : [];
  const countLines = (approval.config.blastRadius?.maxLines ?? null) !== null;
  const found = await inspectFiles(loop.project, tracked, {
    from: baseline.tree as string,
    tolerated: null,
    head,
    commits,
    countLines,
  });
  const rewrote = was !== undefined && (head === null || !(await isAncestor(checkout, was, head)));
  const history: Finding[] = rewrote
    ? [
        {
          is: 'fact',
          key: 'history',
          stamp: was,
          fact: `it rewrote history: HEAD no longer follows ${was.slice(0, 10)}`,
        },
      ]
    : [];
  return {
    tree: found.tree,
    changes: found.changes.filter(({ path }) => !isPersonsDoing(loop.project, path, since)),
    findings: [
      ...found.findings,
      ...history,
      ...ignorableScripts(loop, approval).filter(({ key }) => key in baseline.stamps),
    ],
  };
}

/** The person's checkout as it is now. */
export async function checkoutTree(loop: Loop, approval: Approval): Promise<string> {
  const tracked = trackedFor(loop, approval);
  return (await snapshot(tracked, (await lastCommit(tracked)).committed)).tree;
}
