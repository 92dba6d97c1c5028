import { constants, open } from 'node:fs/promises';

const FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Reads a file that an agent may have made: never through a symlink, and never a FIFO, which would block for ever. */
export async function readRegularFile(path: string, maxBytes: number): Promise<Buffer> {
  await using file = await open(path, FLAGS).catch((error) => {
    throw error.code === 'ELOOP' ? new Error('it is a symbolic link') : error;
  });
  const stats = await file.stat();
  if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
  if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MB`);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size), 0, stats.size, 0);
  return buffer.subarray(0, bytesRead);
}
