// An agent's own folders, for one run.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../core/base/environment.js';
import { attempt } from '../core/base/reading.js';
import { type AgentNeeds, cliOf, foldersOf, type Logins, needsOf, refreshedLogins } from '../core/sandbox/agents.js';
import { readable, writable, type Mount } from '../core/sandbox/mounts.js';
import { entriesOf, readIfPresent, statIfPresent } from '../disk/read.js';
import { replaceFile } from '../disk/replace.js';
import { stateInScratch, type AgentRun } from '../process/sandbox.js';
import { readLeftFile, resolveLinks } from './paths.js';

export interface AgentState {
  readonly mounts: readonly Mount[];
  readonly needs: AgentNeeds;
  /** Call it after the run. */
  keepRefreshedLogins(): void;
}

function objectIn(text: string | null): Logins {
  const parsed = attempt((): unknown => JSON.parse(text ?? ''));
  // The CLIs too read nothing from a file that is not JSON.
  return parsed.known && typeof parsed.value === 'object' && parsed.value !== null ? (parsed.value as Logins) : {};
}

/** The rest of `.claude.json` is the person's other projects, and their MCP servers with their tokens. */
const CLAUDE_ACCOUNT = ['oauthAccount', 'primaryApiKey', 'customApiKeyResponses', 'hasCompletedOnboarding'];

function copyClaudeAccount(env: Env, home: string, to: string): void {
  const entries = Object.entries(objectIn(readIfPresent(join(env.CLAUDE_CONFIG_DIR || home, '.claude.json'))));
  const account = Object.fromEntries(entries.filter(([key]) => CLAUDE_ACCOUNT.includes(key)));
  writeFileSync(join(to, '.claude.json'), JSON.stringify(account), { mode: 0o600 });
}

/** Gives what writes the refreshed ones back. */
function copyLogins(from: string, to: string): () => void {
  const before = readIfPresent(from);
  if (before !== null) writeFileSync(to, before, { mode: 0o600 });
  return () => {
    const logins = refreshedLogins(objectIn(before), objectIn(readLeftFile(to)), objectIn(readIfPresent(from)));
    if (logins !== null) replaceFile(from, JSON.stringify(logins, null, 2));
  };
}

/** `named` are the variables that the loop's config passes in. */
export function makeAgentState({ agent, env, scratch }: AgentRun, home: string, named: readonly string[]): AgentState {
  const cli = cliOf(agent);
  const mounts: Mount[] = [];
  const texts: string[] = [];
  const afterwards: (() => void)[] = [];
  let set: Env = {};
  for (const folder of cli === null ? [] : foldersOf(cli, env, env.HOME || home)) {
    const own = stateInScratch(scratch, folder.at);
    mkdirSync(own, { recursive: true, mode: 0o700 });
    const { real: at, links } = resolveLinks(folder.at) ?? { real: folder.at, links: [] };
    mounts.push(...links, { is: 'private', at, from: own });
    for (const name of [...folder.settings, ...folder.logins]) {
      const from = join(at, name);
      const stats = statIfPresent(from);
      if (stats === null) continue;
      if (stats.isDirectory()) mounts.push(readable(from));
      else if (folder.logins.includes(name)) mounts.push(writable(from));
      else {
        copyFileSync(from, join(own, name));
        if (!/\.md$|^package/.test(name)) texts.push(readIfPresent(from) ?? '');
      }
    }
    if (folder.copiedLogins) {
      const from = join(at, folder.copiedLogins);
      afterwards.push(copyLogins(from, join(own, folder.copiedLogins)));
      texts.push(JSON.stringify(Object.keys(objectIn(readIfPresent(from)))));
    }
    if (cli === 'claude') {
      copyClaudeAccount(env, home, own);
      set = { CLAUDE_CONFIG_DIR: at };
    }
    // Gemini's home for a run links to each of these.
    for (const entry of cli === 'gemini' ? entriesOf(at) : []) {
      if (entry.isDirectory()) mkdirSync(join(own, entry.name, entry.name === 'tmp' ? 'bin' : ''), { recursive: true });
    }
  }
  const passed = Object.fromEntries(Object.entries(env).filter(([name]) => cli !== null || named.includes(name)));
  const needs = needsOf(cli, agent, passed, texts.join('\n'));
  return {
    mounts,
    needs: { ...needs, set: { ...needs.set, ...set } },
    keepRefreshedLogins: () => afterwards.forEach((keep) => keep()),
  };
}
