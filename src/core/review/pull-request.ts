// A task's pull request as it was last seen, and whose words on GitHub count.

export type PullRequestState = 'open' | 'merged' | 'closed';

export interface FailedCheck {
  readonly name: string;
  /** Its number as a job of GitHub Actions, by which its log can be had. */
  readonly job: number | null;
  /** What it says of itself, and where to see more. */
  readonly said: string;
}

export interface PullRequestStatus {
  readonly state: PullRequestState;
  readonly branch: string;
  readonly head: string;
  /** The branch that it is to be merged into, which a person may have changed. */
  readonly target?: string;
  readonly failedChecks: readonly FailedCheck[];
  /** The logins of those whose latest review asks for changes. */
  readonly changesRequested: readonly string[];
  /** null while GitHub has not worked that out. */
  readonly conflicts: boolean | null;
  /** How many comments and reviews it has. While that and `updatedAt` stay the same, they need not be read again. */
  readonly remarks: number;
  readonly updatedAt: string;
}

export interface SeenPullRequest {
  readonly state: PullRequestState;
  /** Absent unless it is open, and its checks and reviews have been read. */
  readonly standing?: Pick<PullRequestStatus, 'changesRequested' | 'conflicts'> & {
    readonly failedChecks: readonly string[];
  };
}

/** What follow-ups have done about one pull request. */
export interface Followed {
  readonly count: number;
  /** Where the pull request and the task's commit were when the last one began. */
  readonly from: { readonly head: string; readonly commit: string | null } | null;
  /** A stamp of the remarks as they were last read, and the ids of those that a prompt has had. */
  readonly read: string | null;
  readonly quoted: readonly string[];
  /** The logins whose remarks do not count. */
  readonly leftOut: readonly string[];
}

export interface Author {
  /** null for an account that was deleted. */
  readonly login: string | null;
  /** GitHub's `authorAssociation`. */
  readonly association: string;
}

/** A comment, or the text of a review. */
export interface Remark {
  readonly id: string;
  readonly author: Author;
  /** The file and line that it is on. */
  readonly place: string | null;
  readonly requestsChanges: boolean;
  readonly text: string;
}

export function isTrusted({ login, association }: Author, trust: readonly string[]): boolean {
  const named = trust.some((each) => each.toLowerCase() === login?.toLowerCase());
  return named || ['OWNER', 'MEMBER', 'COLLABORATOR'].includes(association);
}

/** What a person sees of a text on GitHub. A comment that is never closed hides all that follows it. */
export function visibleText(text: string): string {
  const shown = text.replaceAll('\r\n', '\n').replace(/<!--[^]*?(?:-->|$)/g, '');
  // Taking one comment out can join the halves of another.
  return (shown.split('<!--', 1)[0] as string).trim();
}

const MAY_BE_CUT = '(Part of this was taken for an HTML comment, and left out. If it seems incomplete, ask a person.)';

/** GitHub shows a `<!--` that is in code, and mostly one that is never closed, so what went with it may have been meant. */
export function textForAgent(text: string): string {
  const mayBeCut = text.includes('`<!--') || text.lastIndexOf('<!--') > text.lastIndexOf('-->');
  return mayBeCut ? `${visibleText(text)}\n\n${MAY_BE_CUT}`.trimStart() : visibleText(text);
}

/** What keeps a pull request from being merged, in a few words each. */
export function obstaclesOf({
  failedChecks,
  changesRequested,
  conflicts,
}: Pick<PullRequestStatus, 'changesRequested' | 'conflicts'> & { failedChecks: readonly string[] }): string[] {
  return [
    ...(failedChecks.length > 0 ? [`failed checks: ${failedChecks.join(', ')}`] : []),
    ...(changesRequested.length > 0 ? [`changes requested by ${changesRequested.join(', ')}`] : []),
    ...(conflicts ? ['it conflicts with its base'] : []),
  ];
}
