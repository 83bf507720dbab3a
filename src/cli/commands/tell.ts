import { clearTold, tell } from '../../control/tell.js';
import { EXIT, Problem } from '../../core/base/problem.js';
import { oneLine, plural } from '../../core/base/text.js';
import { toldViews } from '../../views/status.js';
import { stateFields } from '../loop-lines.js';
import { namedLoop } from '../named-loop.js';
import { LOOP_ARGUMENT, type Call, type CommandSpec } from '../spec.js';

const NEXT_STEP = {
  // To approve a halt accepts its cause, so that is never suggested without it.
  halted: 'See: loopctl status',
  paused: 'Go on: loopctl resume',
  new: 'Go on: loopctl approve',
  done: 'Go on: loopctl approve',
};

export const command: CommandSpec = {
  args: [LOOP_ARGUMENT, ['[text]', 'what the agent should know']],
  options: [{ flag: '--clear', help: 'take back all that waits' }],
  examples: ['loopctl tell todo "Use the logger in src/log.ts, never console.log"', 'loopctl tell todo --clear'],
  async run(call: Call<{ clear?: true }>) {
    const { out, flags } = call;
    const [loop, text] = [namedLoop(call), call.args[1]];
    const { name } = loop;
    if (flags.clear && text !== undefined) throw new Problem('usage', 'give a text or --clear, not both');
    if (flags.clear) {
      const { state, cleared } = await clearTold(loop);
      out.result({ ...stateFields(name, state), told: [], cleared }, () => [
        cleared.length > 0 ? `Took back ${plural(cleared.length, 'message')}:` : `Nothing was waiting for ${name}.`,
        ...cleared.map((each) => `  ${oneLine(each)}`),
      ]);
      return EXIT.ok;
    }
    const state = await tell(loop, text ?? '');
    const { is } = state.status;
    out.result({ ...stateFields(name, state), told: toldViews(state), cleared: [] }, () => [
      `That is in each new prompt of ${name}, until a tick that saw it is accepted.`,
      ...(is === 'running' ? [] : [`${name} is ${is}. ${NEXT_STEP[is]} ${name}`]),
      `Take it back: loopctl tell ${name} --clear`,
    ]);
    return EXIT.ok;
  },
};
