// What a folder holds before a write, and whether the write may go ahead.
import { readdir, realpath } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { ParquetError, quote } from '../../error.ts'
import { codeOf } from '../../io/failure.ts'
import { listDataFiles } from '../folder.node.ts'
import { parseFolderName } from '../hive.ts'

/** What to do about the data that a folder already has. `create` refuses a folder that is not empty. */
export type WriteMode = 'create' | 'append' | 'overwrite'

/** A `usage` error about a path. */
export const refusal = (reason: string, file: string): ParquetError => new ParquetError('usage', reason, { file })

async function namesIn(folder: string): Promise<string[]> {
  try {
    return await readdir(folder)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return []
    throw codeOf(error) === 'ENOTDIR' ? refusal('a dataset needs a folder, and this is a file', folder) : error
  }
}

/** Refuses a folder that has anything but names that begin with a dot. */
export async function checkEmpty(folder: string): Promise<void> {
  if ((await namesIn(folder)).every(name => name.startsWith('.'))) return
  throw refusal("the folder is not empty; set mode to 'append' or 'overwrite'", folder)
}

const keysOf = (path: string): (string | undefined)[] =>
  path
    .split('/')
    .slice(0, -1)
    .map(name => parseFolderName(name)?.[0])

const listOf = (keys: readonly string[]): string => (keys.length > 0 ? keys.map(quote).join(', ') : 'nothing')

/** Other programs refuse a folder whose files have different keys. One that already has several may get more of any. */
function checkLayout(folder: string, paths: readonly string[], keys: readonly string[]): void {
  const layouts = new Set(paths.map(path => listOf(keysOf(path).filter(key => key !== undefined))))
  if (layouts.size === 0 || layouts.has(listOf(keys))) return
  const reason = `the dataset is partitioned by ${[...layouts][0]}, and the new rows by ${listOf(keys)}`
  throw refusal(`${reason}; give the same partitionBy, or rewrite it with mode 'overwrite'`, folder)
}

/** The paths of the data files in `folder`, unless a write that is partitioned by `keys` must not go there. */
export async function findOldFiles(
  folder: string,
  mode: WriteMode,
  keys: readonly string[],
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const names = await namesIn(folder)
  if (mode === 'create') await checkEmpty(folder)
  // Listing refuses a table format's folder, even one that has only a hidden log.
  const files = names.length === 0 ? [] : await listDataFiles(folder, signal)
  if (mode === 'create') return []
  const paths = files.map(file => file.path)
  if (mode === 'append') checkLayout(folder, paths, keys)
  // Such a file may be another dataset's, so it is not removed; but if it stayed, it would be read with the new rows.
  const foreign = files.find(file => file.isBehindLink || keysOf(file.path).includes(undefined))
  if (mode === 'overwrite' && foreign) {
    const place = foreign.isBehindLink ? 'behind a symbolic link' : 'in a folder that is no key=value partition'
    throw refusal(`overwrite does not remove a file that is ${place}; move it first`, `${folder}/${foreign.path}`)
  }
  return paths
}

/** Compacting must not remove what it has not read: a file that was appended since, or that a glob left out. */
export async function checkAllAreRead(
  root: string,
  oldFiles: readonly string[],
  locations: readonly string[],
): Promise<void> {
  const realFolders = new Map<string, string>()
  for (const folder of new Set(locations.map(dirname))) {
    realFolders.set(folder, await realpath(folder).catch(() => folder))
  }
  const read = new Set(locations.map(location => join(realFolders.get(dirname(location)) ?? '', basename(location))))
  const unread = oldFiles.filter(path => !read.has(join(root, path)))
  if (unread.length === 0 || unread.length === oldFiles.length) return
  const reason = 'overwrite would remove a file that the scan of this folder does not read; open the whole folder again'
  throw new ParquetError('changed', reason, { file: join(root, unread[0]) })
}
