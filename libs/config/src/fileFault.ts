import { getSystemErrorMap } from 'node:util';

/** Why a file cannot be used. Node's own message has a code, a system call, and no path or that of a temporary file. */
export function fileFault(error: unknown): string {
  const { code, errno = 0, message } = error as NodeJS.ErrnoException;
  if (code === 'EISDIR') return 'is a folder, not a file';
  if (code === 'ENOENT') return 'no such file or folder';
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
