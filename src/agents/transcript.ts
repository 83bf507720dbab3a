import type { AgentConfig } from '../core/loop/config.js';
import { isTurnedAway, type Adapter, type AgentEvent, type Fault } from './adapter.js';
import { parseObject } from './json.js';
import { LineSplitter } from './lines.js';
import { UsageMeter } from './meter.js';

/** Signals stand at the end of an answer. */
const ANSWER_CHARACTERS = 2 ** 18;
const STDERR_LINE_BYTES = 2 ** 16;

/** What is known of one run from its output, kept in bounded memory. */
export class Transcript {
  readonly meter: UsageMeter;
  session: string | null = null;
  /** The results that it has given: a background job that ends makes it give another. */
  private results = '';
  /** What it has said since its last action or result. */
  private latest = '';
  jobs = 0;
  /** Whether its last word was an action, so that another answer will be asked for. */
  working = false;
  /** Whether the model has answered at all, or may have. */
  answered = false;
  finished = false;
  /** The latest error that the CLI has not got past. */
  fault: Fault | null = null;
  explanation = '';
  /** Whether anything came on stdout, and the last of it that was no event of this CLI's. */
  printed = false;
  stray = '';
  private readonly streams: Record<'stdout' | 'stderr', LineSplitter>;

  constructor(
    private readonly adapter: Adapter,
    agent: AgentConfig,
    private readonly onEvent: (event: AgentEvent) => void,
  ) {
    this.meter = new UsageMeter(agent);
    this.streams = {
      stdout: new LineSplitter((line) => this.readStdout(line)),
      stderr: new LineSplitter((line) => this.readStderr(line ?? ''), STDERR_LINE_BYTES),
    };
  }

  get answer(): string {
    return [this.results, this.latest].filter((text) => text.trim() !== '').join('\n\n');
  }

  add(stream: 'stdout' | 'stderr', chunk: Buffer): void {
    this.printed ||= stream === 'stdout' && chunk.length > 0;
    this.streams[stream].add(chunk);
  }

  end(): void {
    this.streams.stdout.flush();
    this.streams.stderr.flush();
  }

  take(event: AgentEvent): void {
    this.meter.take(event);
    switch (event.is) {
      case 'began':
        this.session = event.session;
        break;
      case 'said':
        this.goOn(false, event.piece ? this.latest + event.text : event.text);
        break;
      case 'acted':
        this.goOn(true, '');
        break;
      case 'answering':
        this.goOn(this.working, '');
        break;
      case 'used':
        this.answered = true;
        break;
      case 'jobs':
        this.jobs = event.count;
        break;
      case 'explained':
        this.explanation = event.message;
        break;
      case 'fault':
        this.takeFault(event.fault);
        break;
      case 'finished':
        this.answered = this.finished = true;
        this.working = false;
        this.latest = event.answer ?? this.latest;
        this.results = endOf(this.answer);
        this.latest = '';
        this.fault = null;
        break;
      default:
    }
    this.onEvent(event);
  }

  private takeAll(events: readonly AgentEvent[]): void {
    for (const event of events) this.take(event);
  }

  /** Once the model has answered, the end comes on stdout. What looks like one here may be a tool's error, quoted. */
  private readStderr(line: string): void {
    const isEnd = (event: AgentEvent): boolean => event.is === 'fault' && event.fault.patienceMs === undefined;
    this.takeAll(this.adapter.decodeStderr(line).filter((event) => !(this.answered && isEnd(event))));
  }

  private readStdout(line: string | null): void {
    const object = line === null ? null : parseObject(line);
    const events = object && this.adapter.decode(object);
    if (events !== null) return this.takeAll(events);
    if (line?.trim() === '') return;
    this.stray = line ?? 'a line too long to read';
    // What could not be read may have been a later answer, and an earlier one must not stand in for it.
    if (line === null || (object === null && line.startsWith('{'))) this.goOn(this.working, '');
  }

  private goOn(working: boolean, answer: string): void {
    this.meter.reopen();
    this.answered = true;
    this.finished = false;
    this.fault = null;
    this.working = working;
    this.latest = endOf(answer);
  }

  private takeFault(latest: Fault): void {
    const earlier = this.fault;
    const ended = earlier !== null && earlier.patienceMs === undefined;
    // The streams are read in no fixed order: a retry, or a vaguer last word, must not hide an error that says more.
    if (latest.patienceMs !== undefined && (this.finished || ended)) return;
    if (ended && isTurnedAway(earlier) && !isTurnedAway(latest)) return;
    if (earlier?.kind === 'unusable' && latest.kind === 'other') return;
    this.finished = false;
    const resetAt = latest.resetAt ?? earlier?.resetAt;
    this.fault = { ...latest, ...(resetAt !== undefined && { resetAt }) };
  }
}

/** The mark shares a line with the cut, so that half a line cannot pass for a signal. */
function endOf(answer: string): string {
  return answer.length > 2 * ANSWER_CHARACTERS ? `[…] ${answer.slice(-ANSWER_CHARACTERS)}` : answer;
}
