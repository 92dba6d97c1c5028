import { constants, open } from 'node:fs/promises';

/** Reads a file that an agent may have made: never through a symlink, and never a FIFO, which would block for ever. */
export async function readRegularFile(path: string, maxBytes: number): Promise<Buffer> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    (error) => {
      throw error.code === 'ELOOP' ? new Error('it is a symbolic link') : error;
    },
  );
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MB`);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size), 0, stats.size, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
