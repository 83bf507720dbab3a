// The workspace of a loop that works in the person's own checkout.
import { NOTHING_SEEN } from '../core/tick/drift.js';
import { discardInCheckout, pendingInCheckout } from './discard-checkout.js';
import { inPlace } from './in-place.js';
import { checkoutBaseline, checkoutTree, inspectCheckout } from './inspect-checkout.js';
import { treesDiffer } from './inspect-files.js';
import { copyCheckout } from './last-accepted.js';
import { clearDraftsOfOwnObjects } from './own-objects.js';
import { keepPending } from './park.js';
import type { Workspace } from './workspace.js';

const IN_PLACE = inPlace({
  baseline: checkoutBaseline,
  inspect: async (loop, approval, baseline, since) =>
    baseline.tree === null ? NOTHING_SEEN : inspectCheckout(loop, approval, baseline, since),
});

export const CHECKOUT: Workspace = {
  ...IN_PLACE,
  differs: treesDiffer,
  lastAccepted: ({ reviewFrom }) => reviewFrom ?? 'HEAD',
  onLastAccepted: (holder, _, use) => copyCheckout(holder, holder.lane.reviewFrom ?? 'HEAD', use),
  prepareForChecks: ({ loop, approval }) => checkoutTree(loop, approval),
  pending: pendingInCheckout,
  discard: discardInCheckout,
  async leave(holder, end) {
    const { reviewFrom } = holder.lane;
    clearDraftsOfOwnObjects(holder.loop);
    if (reviewFrom !== null && !end.accepted) await keepPending(holder.loop, reviewFrom);
    return IN_PLACE.leave(holder, end);
  },
};
