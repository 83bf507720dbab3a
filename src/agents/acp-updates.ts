// Turns an ACP agent's updates into the client's lines, which acp.ts reads.
import type { PromptResponse, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { amountOf, objectOf, type Json } from './json.js';
import { less } from './usage.js';

const LONGEST_HELD = 2 ** 16;

export class UpdatePrinter {
  /** The tool calls under way. A later update gives only what has changed. */
  private readonly calls = new Map<string, ToolCallUpdate>();
  /** Text comes a few letters at a time. It is printed in whole lines, so that the log can mask a secret in it. */
  private held = { acp: 'said', text: '' };
  private messageId: string | null = null;
  private cost: number | null = null;
  private contextTokens = 0;
  private acted = false;
  /** Until the session has begun the agent has no prompt, and so can have spent nothing. */
  unprompted = true;

  constructor(private readonly write: (line: Json) => void) {}

  print(line: Json): void {
    this.flush(this.held.text.length);
    this.write(line);
  }

  begin(session: string, name: string | undefined): void {
    this.unprompted = false;
    this.print({ acp: 'began', session, text: name });
  }

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.messageId && update.messageId !== this.messageId) this.print({ acp: 'message' });
        this.messageId = update.messageId ?? this.messageId;
        return this.hold('said', update.content.type === 'text' ? update.content.text : '');
      case 'agent_thought_chunk':
        return this.hold('noted', update.content.type === 'text' ? update.content.text : '');
      case 'tool_call':
        this.acted = true;
        this.print({ acp: 'acted', text: update.title });
        return this.follow(update);
      case 'tool_call_update':
        return this.follow(update);
      case 'usage_update':
        this.contextTokens = update.used;
        if (update.cost?.currency.toUpperCase() !== 'USD') return;
        this.cost = update.cost.amount;
        return this.write({ acp: 'spent', cost: this.cost });
      default:
    }
  }

  /** All that is known of a call, with the update laid over it. */
  whole(update: ToolCallUpdate): ToolCallUpdate {
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    return { ...this.calls.get(update.toolCallId), ...Object.fromEntries(given), toolCallId: update.toolCallId };
  }

  end(response: PromptResponse): void {
    const usage = objectOf(objectOf(response).usage);
    // Several answers read more than the context holds at the end. OpenCode gives its last answer's counts alone.
    const read = less(less(usage.totalTokens, usage.outputTokens), amountOf(usage.thoughtTokens) ?? 0) ?? 0;
    const isWhole = !this.acted || read > this.contextTokens;
    this.print({ acp: 'ended', text: response.stopReason, cost: this.cost, ...(isWhole && { usage }) });
  }

  fail(code: unknown, text: string): void {
    this.print({ acp: 'failed', code, text, cost: this.cost, unprompted: this.unprompted });
  }

  private follow(update: ToolCallUpdate): void {
    const call = this.whole(update);
    if (call.status !== 'completed' && call.status !== 'failed') return void this.calls.set(call.toolCallId, call);
    this.calls.delete(call.toolCallId);
    const texts = (call.content ?? []).flatMap((part) =>
      part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [],
    );
    this.print({ acp: 'noted', text: texts.join('\n') });
  }

  private hold(acp: string, text: string): void {
    if (acp !== this.held.acp) this.flush(this.held.text.length);
    const all = this.held.text + text;
    this.held = { acp, text: all };
    this.flush(all.length > LONGEST_HELD ? all.length : all.lastIndexOf('\n') + 1);
  }

  private flush(characters: number): void {
    const { acp, text } = this.held;
    if (characters > 0) this.write({ acp, text: text.slice(0, characters) });
    this.held = { acp, text: text.slice(characters) };
  }
}
