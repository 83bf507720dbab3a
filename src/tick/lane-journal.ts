// The loop's journal, as the holder of one lane's tick lock reads and writes it.
import { insist } from '../core/base/problem.js';
import { attemptAsync } from '../core/base/reading.js';
import type { LoopEvent } from '../core/loop/events.js';
import { evolveAll } from '../core/loop/evolve.js';
import { branchIn, inLane, laneOf } from '../core/loop/lanes.js';
import { incident } from '../core/loop/open-incidents.js';
import { redactWords } from '../core/loop/redact-events.js';
import type { Branch, Lane, LoopState } from '../core/loop/state.js';
import type { LoopEnvironment } from '../loop/environment.js';
import type { Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { updateLoop, type Decide } from '../loop/update.js';
import type { GcProtection } from '../workspace/workspace.js';

export class LaneJournal {
  private noted: LoopEvent[] = [];
  /** Without what has been noted. */
  private recorded: LoopState;

  constructor(
    readonly loop: Loop,
    readonly environment: LoopEnvironment,
    private readonly gcProtection: GcProtection,
    public state: LoopState,
  ) {
    this.recorded = state;
  }

  get lane(): Lane {
    return laneOf(this.state, this.loop.lane);
  }

  get branch(): Branch | null {
    return branchIn(this.state, this.loop.lane);
  }

  note(...events: readonly LoopEvent[]): void {
    const own = inLane(this.loop.lane, events);
    this.noted.push(...own);
    this.state = evolveAll(this.state, own, Date.now());
  }

  /** Writes what has been noted, and what `decide` makes of the state as it then truly is. `expected` are its events, if known. */
  async decide<R>(decide: Decide<R>, expected: readonly LoopEvent[] = []): Promise<R> {
    await this.protectFromGc([...this.noted, ...expected]);
    const { secrets, redact } = this.environment;
    const { state, result } = await updateLoop(this.loop, (before, now) => {
      const decision = decide(evolveAll(before, this.noted, now), now);
      const events = [...this.noted, ...decision.events];
      return { events: secrets.length > 0 ? redactWords(events, redact) : events, result: decision.result };
    });
    this.noted = [];
    this.state = state;
    this.recorded = state;
    return result;
  }

  /** A git that fails must not keep spend or a halt out of the journal. */
  private async protectFromGc(events: readonly LoopEvent[]): Promise<void> {
    const held = await attemptAsync(() => this.gcProtection.update(this.recorded, events));
    if (!held.known)
      this.note({ ...incident('blind', 'refs', `its work could not be put on a ref: ${held.why}`), over: true });
  }

  async save(...events: readonly LoopEvent[]): Promise<void> {
    if (this.noted.length + events.length > 0) await this.decide(() => ({ events, result: null }), events);
  }

  refresh(): void {
    this.state = evolveAll(insist(readLoop(this.loop)), this.noted, Date.now());
  }
}
