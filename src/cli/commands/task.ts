import { SEVERITIES, TASK_STATES } from '../../core/tasks/tasks.js';
import type { CommandSpec } from '../spec.js';
import { add, answer, claim, move, release } from '../task/change.js';
import { importFile, sync } from '../task/files.js';
import { list, show } from '../task/look.js';
import { reject } from '../task/reject.js';

const TASK_ARGUMENT = ['<id>', 'the task: its id, or what its source calls it'] as const;

export const command: CommandSpec = {
  examples: ['loopctl task add "Fix the login page" --severity sev2', 'loopctl task list'],
  subcommands: {
    add: {
      summary: 'Put a task in the queue',
      args: [['<title>', 'what is to be done']],
      options: [
        { flag: '--id <id>', help: 'its id (default: t and a number)' },
        { flag: '--body <text>', help: 'details, for the prompt' },
        { flag: '--scope <glob...>', help: 'the only files that it may change' },
        { flag: '--severity <severity>', help: 'makes it fix work', choices: SEVERITIES },
        { flag: '--hard', help: "gives it to the loop's escalate agent from the start" },
        { flag: '--after <id...>', help: 'a task that must be done first' },
      ],
      examples: ['loopctl task add "Fix the login page" --id login --scope "src/auth/**" --severity sev2'],
      run: add,
    },
    list: {
      summary: "List the tasks of the queue and of every loop's sources",
      options: [{ flag: '--state <state>', help: 'only those in this state', choices: TASK_STATES }],
      examples: ['loopctl task list --state blocked'],
      run: list,
    },
    show: {
      summary: 'Show one task, and how to get its parked work back',
      args: [TASK_ARGUMENT],
      examples: ['loopctl task show login'],
      run: show,
    },
    claim: {
      summary: 'Give a task to a loop',
      args: [TASK_ARGUMENT],
      options: [{ flag: '--loop <name>', help: 'the loop that claims it' }],
      examples: ['loopctl task claim login --loop fixer'],
      run: claim,
    },
    release: {
      summary: 'Take a task from its loop, and put it back',
      args: [TASK_ARGUMENT],
      examples: ['loopctl task release login'],
      run: release,
    },
    move: {
      summary: "Change a task's state",
      args: [TASK_ARGUMENT, ['<state>', TASK_STATES.join(', ')]],
      options: [{ flag: '--reason <text>', help: 'why, for `task show` and, with todo, for its next prompt' }],
      examples: ['loopctl task move login todo'],
      run: move,
    },
    reject: {
      summary: "Take a task's work off its loop's branch, and have it done again",
      args: [TASK_ARGUMENT],
      options: [
        { flag: '--reason <text>', help: 'what is wrong, for its next prompt' },
        { flag: '--drop', help: 'drop the task, and do not have it done again' },
        { flag: '--with-later', help: 'also send back the later tasks that cannot do without it' },
      ],
      examples: ['loopctl task reject login --reason "Keep the test that you deleted"'],
      run: reject,
    },
    answer: {
      summary: 'Answer a blocked task, which goes on from its parked work',
      args: [TASK_ARGUMENT, ['<text>', 'the answer, for its next prompt']],
      examples: ['loopctl task answer login "Use the staging database"'],
      run: answer,
    },
    import: {
      summary: "Copy a file's tasks into the queue",
      args: [['<file>', 'a Markdown checklist, a list in JSON or YAML, or a Backlog.md folder']],
      examples: ['loopctl task import backlog.md'],
      run: importFile,
    },
    sync: {
      summary: "Tick finished tasks off in the project folder's files",
      examples: ['loopctl task sync'],
      run: sync,
    },
  },
};
