import { shellWord } from '../../core/base/text.js';
import { machineOf } from '../../core/fleet/machines.js';

/** The command that rejects what `loop` did on a task. It works only on that loop's machine. */
export function rejectCommand(task: string, loop: string): string {
  const machine = machineOf(loop);
  return `loopctl task reject ${shellWord(task)} --reason "…"${machine === null ? '' : `  # on ${machine}`}`;
}
