import { examineEditableInstall } from '../doctor/python.js';
import type { Project } from '../project/project.js';

export function editableInstallNotes({ host, root }: Project): string[] {
  const environment = host.env.VIRTUAL_ENV || host.env.CONDA_PREFIX;
  const finding = environment ? examineEditableInstall(environment, root) : null;
  return finding?.cure ? [`${finding.reason}. To mend that, ${finding.cure}`] : [];
}
