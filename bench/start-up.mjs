// Whole commands, from spawn to exit, beside Node running an empty file.
export default async function (bench) {
  const project = bench.project({ files: { 'src/a.ts': '' } });
  await project.loop('idle', { command: 'true', limits: { iterations: 'none' } });
  await project.loop('edits', { command: 'true', workspace: 'worktree', blast_radius: { allow: ['src/**'] } });
  project.run('tick', 'edits');
  const { workspace } = JSON.parse(project.run('status', 'edits', '--json'));
  const access = { is: 'edit', root: project.root, loop: 'edits', checks: [] };
  const hook = bench.source('agents/hook-command.ts').writeHook({ host: project.host, scratch: project.base }, access);
  const payload = JSON.stringify({ cwd: workspace, tool_input: { file_path: 'src/a.ts' } });

  const ms = await bench.sideBySide(
    {
      node: project.bareNode,
      version: () => project.run('--version'),
      canEdit: () => project.run('can-edit', 'src/a.ts', '--loop', 'edits'),
      hook: () => project.exec('sh', ['-c', hook], { input: payload }),
      status: () => project.run('status', 'idle'),
      tick: () => project.run('tick', 'idle'),
    },
    100,
  );
  const row = (work, ours, target) => ({ work, ours, theirs: ms.node, unit: 'ms', against: 'bare Node', target });
  return [
    row('`--version`, which only parses its arguments', ms.version),
    row('`can-edit`', ms.canEdit, 1.5),
    row('The edit hook as a whole', ms.hook, 1.5),
    row('`status NAME`', ms.status, 1.8),
    row('A cold no-op `tick` without a worktree', ms.tick, 3.5),
  ];
}
