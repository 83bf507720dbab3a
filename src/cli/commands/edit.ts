import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { acceptEdit } from '../../control/edit.js';
import { EXIT, isProblem, Problem } from '../../core/base/problem.js';
import { unlessMissing } from '../../disk/read.js';
import { refuseInsideTick } from '../../loop/inside.js';
import { approvedCopy } from '../../loop/loop.js';
import { printApproved } from '../approved-lines.js';
import { namedLoop } from '../named-loop.js';
import { LOOP_ARGUMENT, type Call, type CommandSpec } from '../spec.js';

/** $EDITOR may have arguments, so a shell reads it. The file's name is passed beside it, never inside it. */
function openEditor({ host, out }: Call, file: string): void {
  const editor = host.env.VISUAL || host.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
  const stdio = ['inherit', out.json ? 2 : 'inherit', 'inherit'] satisfies ('inherit' | 2)[];
  const { status, error } =
    process.platform === 'win32'
      ? spawnSync(`${editor} "%LOOPCTL_FILE%"`, { stdio, shell: true, env: { ...host.env, LOOPCTL_FILE: file } })
      : spawnSync('sh', ['-c', `${editor} "$@"`, editor, file], { stdio });
  if (status === 0) return;
  throw new Problem(
    'usage',
    `the editor \`${editor}\` ${error ? `could not start (${error.message})` : 'did not end well'}, so nothing was changed. Set $EDITOR to choose another`,
  );
}

/** False where there is nobody to ask. */
async function agrees({ out }: Call, warning: string, question: string): Promise<boolean> {
  if (!out.terminal || out.json || !process.stdin.isTTY) return false;
  out.warn(warning);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return !/^n/i.test(await terminal.question(`${question} [Y/n] `));
  } finally {
    terminal.close();
  }
}

export const command: CommandSpec = {
  args: [LOOP_ARGUMENT],
  examples: ['loopctl edit docs', 'EDITOR="code --wait" loopctl edit docs'],
  async run(call) {
    const loop = namedLoop(call);
    refuseInsideTick(loop.project, 'edit');
    // The edit is made on a draft, so that a mistake in it does not hold the loop.
    const draft = join(loop.dir, 'loop.draft.yaml');
    const original =
      unlessMissing(() => readFileSync(loop.configFile)) ?? unlessMissing(() => readFileSync(approvedCopy(loop))) ?? '';
    mkdirSync(loop.dir, { recursive: true });
    const kept = unlessMissing(() => readFileSync(draft));
    const goesOn =
      kept !== null &&
      !kept.equals(Buffer.from(original)) &&
      (await agrees(call, `an earlier edit was not accepted, and is kept in ${draft}`, 'Go on with it?'));
    if (!goesOn) writeFileSync(draft, original);
    for (;;) {
      openEditor(call, draft);
      try {
        printApproved(call.out, loop.name, await acceptEdit(loop, readFileSync(draft)));
        rmSync(draft);
        return EXIT.ok;
      } catch (error) {
        if (!isProblem(error) || error.code !== 'config') throw error;
        if (await agrees(call, error.message, 'Edit it again?')) continue;
        throw new Problem('config', `${error.message}\nNothing was changed. Your edit is kept in ${draft}`);
      }
    }
  },
};
