import { statIfPresent } from './read.js';

/** Changes whenever one of the files does; 0 if none is there. */
export function stampOf(...files: string[]): number {
  return files.reduce((stamp, file) => {
    const stats = statIfPresent(file);
    return stats ? stamp + stats.ctimeMs + stats.size + (stats.ino % 2 ** 20) : stamp;
  }, 0);
}
