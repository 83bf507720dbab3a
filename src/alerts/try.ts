// Trying the receivers: for real, or only as far as can be told without paging anyone.
import { basename } from 'node:path';
import { testAlert } from '../core/alerts/alert.js';
import type { FleetConfig, ReceiverConfig } from '../core/loop/config.js';
import { attempt, type Reading } from '../core/base/reading.js';
import { SECOND } from '../core/base/time.js';
import { fail, pass, unknown, type NamedVerdict, type Verdict } from '../core/base/verdict.js';
import { capture } from '../process/capture.js';
import { describeEnding, hasOwnExitCode } from '../process/ending.js';
import type { Guardian } from '../process/guardian.js';
import type { Project } from '../project/project.js';
import { receiversOf } from './cursor.js';
import { ping } from './heartbeat.js';
import type { Delivery } from './http.js';
import { noteTested } from './rate-limit.js';
import { desktopCall } from './receivers/desktop.js';
import { send, SERVICES } from './send.js';
import { addressSum, openSender, resolveAddress, type Sender } from './sender.js';

const alertFrom = ({ root }: Project): ReturnType<typeof testAlert> => testAlert(root, basename(root), Date.now());

function verdictOn(delivery: Delivery, success: string): Verdict {
  return delivery.is === 'delivered' ? pass(success) : fail(delivery.why);
}

/** Sends each receiver a test alert, and pings the heartbeat. Never rejects. */
export async function testReceivers(project: Project, fleet: FleetConfig, guardian: Guardian): Promise<NamedVerdict[]> {
  const sender = openSender(project, fleet);
  const tries = receiversOf(fleet).map(async (receiver) => {
    const delivery = await send(sender, guardian, receiver.config, alertFrom(project));
    if (delivery.is === 'delivered') attempt(() => noteTested(project, addressSum(sender, receiver)));
    // A script whose variables are unset may tell nobody, and still exit 0.
    if (delivery.is === 'delivered' && receiver.config.is === 'run' && sender.envFailure !== null)
      return { name: receiver.name, ...fail(`the command ran without its env_file: ${sender.envFailure}`) };
    return { name: receiver.name, ...verdictOn(delivery, 'delivered') };
  });
  if (fleet.heartbeat !== null) {
    tries.push(ping(sender, fleet.heartbeat).then((sent) => ({ name: 'heartbeat', ...verdictOn(sent, 'pinged') })));
  }
  return Promise.all(tries);
}

function addressVerdict(address: Reading<unknown>): Verdict {
  return address.known ? pass('its address is set; nothing was sent') : fail(address.why);
}

async function inspect(sender: Sender, guardian: Guardian, config: ReceiverConfig): Promise<Verdict> {
  const alert = alertFrom(sender.project);
  if ('url' in config) {
    const url = resolveAddress(sender, config.url);
    return addressVerdict(url.known ? SERVICES[config.is].compose(alert, url.value) : url);
  }
  if (sender.envFailure !== null) return fail(sender.envFailure);
  const command = config.is === 'run' ? config.command : desktopCall(alert, process.platform, sender.env).command;
  const program = typeof command === 'string' ? /^\s*([\w./+-]+)(?:\s|$)/.exec(command)?.[1] : command[0];
  if (program === undefined) return unknown('which program its command starts cannot be told without running it');
  const where = { guardian, cwd: sender.project.root, env: sender.env };
  const lookUp = 'case $(type -t -- "$1") in file) test -x "$(type -P -- "$1")";; "") exit 1;; esac';
  const { ending } = await capture(where, { command: ['bash', '-c', lookUp, 'bash', program], timeoutMs: 10 * SECOND });
  if (!hasOwnExitCode(ending)) return unknown(`looking for ${program} ${describeEnding(ending)}`);
  return ending.code === 0
    ? pass(`${program} is there; nothing was sent`)
    : fail(`${program} is not found, or not executable`);
}

/** Whether each receiver's variables are set, its address is well formed and its program is there. Sends nothing. */
export async function inspectReceivers(
  project: Project,
  fleet: FleetConfig,
  guardian: Guardian,
): Promise<NamedVerdict[]> {
  const sender = openSender(project, fleet);
  const looks = receiversOf(fleet).map(async ({ name, config }) => ({
    name,
    ...(await inspect(sender, guardian, config)),
  }));
  const heartbeat = fleet.heartbeat === null ? [] : [addressVerdict(resolveAddress(sender, fleet.heartbeat))];
  return [...(await Promise.all(looks)), ...heartbeat.map((verdict) => ({ name: 'heartbeat', ...verdict }))];
}
