// What the page sends with an action, and what it gets back.
import type { Context } from 'hono';
import * as z from 'zod/mini';
import { Problem } from '../core/base/problem.js';
import { attemptAsync } from '../core/base/reading.js';
import { grouped } from '../core/base/text.js';

export interface Acted {
  readonly message: string;
  readonly warnings: readonly string[];
}

const OPTIONS = z.strictObject({
  reason: z.optional(z.string()),
  now: z.optional(z.boolean()),
  everywhere: z.optional(z.boolean()),
  token: z.optional(z.string()),
  task: z.optional(z.string()),
  /** A task's work, or why it is blocked, as the page showed it. */
  commits: z.optional(z.array(z.string())),
  question: z.optional(z.nullable(z.string())),
  /** The tasks that a refusal named as in the way. */
  with_later: z.optional(z.array(z.string())),
});
export type ActionOptions = z.infer<typeof OPTIONS>;

const LONGEST_NOTE = 4000;
/** Their `reason` is for an agent, and has the limit of the command of the same name. */
const FOR_AN_AGENT = /\/(?:tell|reject|answer)$/;

export async function optionsIn({ req }: Context): Promise<ActionOptions> {
  const body = await attemptAsync(() => req.json<unknown>());
  const options = OPTIONS.safeParse(body.known ? body.value : null);
  if (!options.success)
    throw new Problem('usage', `the body must be a JSON object, with any of ${Object.keys(OPTIONS.shape).join(', ')}`);
  if ((options.data.reason ?? '').length > LONGEST_NOTE && !FOR_AN_AGENT.test(req.path))
    throw new Problem('usage', `the reason is over ${grouped(LONGEST_NOTE)} characters`);
  return options.data;
}
