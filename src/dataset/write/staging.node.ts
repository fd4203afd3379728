// A dataset's new files wait in a hidden folder inside it, and are then moved into place.
// Until the last step every change can be undone, since old files are only moved into that folder too.
import { mkdir, realpath, rename, rm, rmdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { toHex } from '../../bytes.ts'
import { ParquetError, quote } from '../../error.ts'
import { codeOf, ioError, pathOf } from '../../io/failure.ts'
import { absolutePath, syncFolder } from '../../io/files.node.ts'
import type { StagedFile } from './files.ts'
import { PartitionFolders } from './folders.node.ts'
import { checkAllAreRead, checkEmpty, findOldFiles, type WriteMode } from './old-files.node.ts'

/** A write in progress. It ends with `commit` or `discard`. */
export interface Staging {
  /** The paths of the data files that were there when the write began. */
  readonly oldFiles: readonly string[]
  /** The absolute path of the dataset's folder. */
  readonly root: string
  /** Refuses to replace the folder by rows from only some of its files, which are among `locations`. */
  checkAllAreRead(locations: readonly string[]): Promise<void>
  /** Where to write a new file. The name has no extension, since some programs' globs enter hidden folders. */
  locate(index: number): string
  /** Puts `files` into the dataset and returns their paths, or throws with the dataset as it was. */
  commit(files: readonly StagedFile[]): Promise<string[]>
  /** Removes what is left of a write that has failed. Never throws. */
  discard(): Promise<void>
}

const STAMPED_NAME = /(?:^|\/)part-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})Z-[^/]*$/

/** The time, and something random. It sorts after that of every old file, even if the clock has been set back. */
function newWriteId(oldFiles: readonly string[]): string {
  let time = Date.now()
  for (const path of oldFiles) {
    const [year, month, ...rest] = STAMPED_NAME.exec(path)?.slice(1).map(Number) ?? []
    if (year) time = Math.max(time, Date.UTC(year, month - 1, ...rest) + 1)
  }
  return `${new Date(time).toISOString().replace(/[-:.]/g, '')}-${toHex(crypto.getRandomValues(new Uint8Array(6)))}`
}

/** `realpath`, for a folder that need not exist yet. */
function realLocation(path: string): Promise<string> {
  return realpath(path).catch(async error => {
    if (codeOf(error) !== 'ENOENT' || dirname(path) === path) throw error
    return join(await realLocation(dirname(path)), basename(path))
  })
}

/** Removes `folder` and those above it, short of `stop`, as long as they are empty. */
async function removeEmpty(folder: string, stop: string): Promise<void> {
  try {
    for (let path = folder; path.length > stop.length; path = dirname(path)) await rmdir(path)
  } catch {}
}

class FolderStaging implements Staging {
  readonly oldFiles: readonly string[]
  readonly root: string
  readonly #mode: WriteMode
  readonly #signal: AbortSignal | undefined
  readonly #id: string
  readonly #hidden: string
  readonly #folders: PartitionFolders
  readonly #moves: [from: string, to: string][] = []
  /** The deepest folder, on the way to the hidden one, that this write did not make. */
  #base: string

  constructor(root: string, oldFiles: readonly string[], mode: WriteMode, signal: AbortSignal | undefined) {
    this.oldFiles = oldFiles
    this.root = root
    this.#mode = mode
    this.#signal = signal
    this.#id = newWriteId(oldFiles)
    this.#hidden = `${root}/.parquetry-${this.#id}`
    this.#folders = new PartitionFolders(root)
    this.#base = root
  }

  async begin(): Promise<this> {
    const firstMade = await mkdir(this.#hidden, { recursive: true })
    this.#base = dirname(firstMade ?? this.#hidden)
    return this
  }

  checkAllAreRead(locations: readonly string[]): Promise<void> {
    return checkAllAreRead(this.root, this.oldFiles, locations)
  }

  locate(index: number): string {
    return `${this.#hidden}/new-${index}`
  }

  async commit(files: readonly StagedFile[]): Promise<string[]> {
    const retired = this.#mode === 'overwrite' ? this.oldFiles : []
    let paths: string[]
    try {
      if (this.#mode === 'create') await checkEmpty(this.root)
      paths = await this.#place(files)
      for (const [index, path] of retired.entries()) await this.#retire(path, index)
    } catch (error) {
      await this.#undo(error)
      this.#signal?.throwIfAborted()
      throw ioError('put the files in place', error, pathOf(error) ?? this.root)
    }
    await this.#removeHidden()
    for (const folder of new Set(retired.map(path => dirname(`${this.root}/${path}`)))) {
      await removeEmpty(folder, this.root)
    }
    return paths
  }

  async discard(): Promise<void> {
    if (this.#moves.length > 0) return
    for (const path of this.#folders.made.toReversed()) await rmdir(`${this.root}/${path}`).catch(() => {})
    await this.#removeHidden()
    await removeEmpty(this.root, this.#base)
  }

  /** All folders are made first, which keeps short the time in which only some of the files are there. */
  async #place(files: readonly StagedFile[]): Promise<string[]> {
    const digits = Math.max(5, String(files.length).length)
    const paths: string[] = []
    for (const [index, { partition }] of files.entries()) {
      const folder = await this.#folders.enter(partition)
      paths.push(`${folder}part-${this.#id}-${String(index).padStart(digits, '0')}.parquet`)
    }
    for (const [index, { location }] of files.entries()) await this.#move(location, `${this.root}/${paths[index]}`)
    // The new names must outlast a power cut before an old one is given up.
    await Promise.all(Array.from(this.#folders.entered, path => syncFolder(`${this.root}/${path}`)))
    return paths
  }

  async #retire(path: string, index: number): Promise<void> {
    try {
      await this.#move(`${this.root}/${path}`, `${this.#hidden}/old-${index}`)
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error
      // Another overwrite has replaced it, and going on would leave the rows of both.
      throw new ParquetError('changed', 'the file was removed during the write', { file: `${this.root}/${path}` })
    }
  }

  async #move(from: string, to: string): Promise<void> {
    this.#signal?.throwIfAborted()
    await rename(from, to)
    this.#moves.push([from, to])
  }

  /** Old files come back before new ones go, so one set is always whole. */
  async #undo(cause: unknown): Promise<void> {
    for (let move = this.#moves.at(-1); move; move = this.#moves.at(-1)) {
      try {
        await rename(move[1], move[0])
      } catch (error) {
        if (codeOf(error) !== 'ENOENT') {
          const reason = `the write failed and cannot be undone: old and new files are mixed, and the others are in ${quote(this.#hidden)}`
          throw new ParquetError('io', reason, { file: this.root, cause })
        }
      }
      this.#moves.pop()
    }
  }

  /** What stays is hidden, so this cannot fail the write. */
  #removeHidden(): Promise<void> {
    return rm(this.#hidden, { recursive: true, force: true, maxRetries: 3 }).catch(() => {})
  }
}

/** Begins a write, partitioned by `keys`, to a path or `file:` URL. The folder is made if need be. */
export async function openStaging(
  folder: string,
  mode: WriteMode,
  keys: readonly string[],
  signal: AbortSignal | undefined,
): Promise<Staging> {
  try {
    const root = await realLocation(absolutePath(folder))
    return await new FolderStaging(root, await findOldFiles(root, mode, keys, signal), mode, signal).begin()
  } catch (error) {
    signal?.throwIfAborted()
    throw ioError('write to the folder', error, folder)
  }
}
