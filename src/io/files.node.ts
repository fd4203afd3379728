// What file sources and file sinks share.
import { type FileHandle, open } from 'node:fs/promises'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { usage } from '../error.ts'
import { createQueue } from './waiting.ts'

/** Enough to keep Node's thread pool busy, and far below any limit on open files. */
const MOST_HANDLES = 16

/** Node refuses a read or write of 2 GiB. */
export const LONGEST_TRANSFER = 2 ** 30

const handleQueue = /* @__PURE__ */ createQueue(MOST_HANDLES)

/** Opens a file for as long as `use` takes, once there is a handle to spare. */
export function withHandle<Result>(
  path: string,
  { flags, mode, signal }: { flags: string | number; mode?: number; signal?: AbortSignal },
  use: (handle: FileHandle) => Promise<Result>,
): Promise<Result> {
  return handleQueue(async () => {
    const handle = await open(path, flags, mode)
    try {
      return await use(handle)
    } finally {
      await handle.close()
    }
  }, signal)
}

/** `path` as seen from `folder`. On POSIX, `..` is left to the system, since it may follow a symbolic link. */
export function pathFrom(folder: string, path: string): string {
  if (process.platform === 'win32') return resolve(folder, path)
  return path.startsWith('/') ? path : `${folder}/${path}`
}

/** The absolute path for a path or `file:` URL, so that a later change of directory has no effect. */
export function absolutePath(location: string): string {
  if (location === '') throw usage('the path is empty')
  if (/^file:\//i.test(location)) return fileURLToPath(location)
  const scheme = /^[a-z][a-z\d+.-]+:(?=\/\/)/i.exec(location)
  if (scheme)
    throw usage(
      `${scheme[0]} URLs are not supported here; files are read from paths and http(s) URLs, and written to paths`,
    )
  return pathFrom(process.cwd(), location)
}
