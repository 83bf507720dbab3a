import { statIfPresent } from '../../disk/read.js';
import { findProject, projectToStart, type Project } from '../../project/project.js';
import type { Call } from '../spec.js';
import { scaffoldProject } from '../../control/scaffold.js';

export const projectOf = ({ host, flags }: Call): Project => findProject(host, flags.project);

/** A queue may be filled before the first loop is made. */
export function projectToFill({ host, flags }: Call): Project {
  const project = projectToStart(host, flags.project);
  if (statIfPresent(project.loopsDir) === null) scaffoldProject(project);
  return project;
}
