// The data files in a folder on disk.
import { constants, readdir, realpath, stat } from 'node:fs/promises'
import { sep } from 'node:path'
import { ParquetError, quote } from '../error.ts'
import { ioError, pathOf } from '../io/failure.ts'
import { absolutePath, withHandle } from '../io/files.node.ts'

/** A data file below a folder. */
export interface FolderFile {
  /** From the folder, with `/` between its segments. */
  path: string
  /** Whether a folder on the way to it is a symbolic link, so that the file itself may be anywhere. */
  isBehindLink: boolean
}

/** Which paths, relative to the folder, are wanted. */
export interface PathFilter {
  entersFolder(path: string): boolean
  takesFile(path: string): boolean
}

const EVERYTHING: PathFilter = { entersFolder: () => true, takesFile: () => true }

const PARQUET_EXTENSION = /\.(parquet|parq|pqt|pq)$/i

/** The logs of Delta Lake, Hudi, Spark's streaming and Iceberg. Each says which of a folder's files and rows count. */
const TABLE_LOG = /(^|\/)(_delta_log|\.hoodie|_spark_metadata|metadata\/[^/]*\.metadata\.json)$/

/** Writers keep markers and unfinished work under such names. A folder such as `_id=1` is a partition, as in Spark. */
const isHidden = (name: string, isFolder: boolean): boolean =>
  name.startsWith('.') || (name.startsWith('_') && !(isFolder && name.includes('=')))

/** Hive and Trino give data files no extension, so only their first bytes tell them from a README. */
function startsAsParquet(path: string): Promise<boolean> {
  return withHandle(path, { flags: constants.O_RDONLY }, async handle => {
    const { buffer } = await handle.read(Buffer.alloc(4), 0, 4, 0)
    return /^PAR[1E]$/.test(buffer.toString('latin1'))
  })
}

function notPlain(folder: string, log: string): ParquetError {
  const reason = `the folder is no plain dataset, but a table whose live files ${quote(log)} lists`
  return new ParquetError('usage', `${reason}; to read it, pass those as a list, or all files as a glob`, {
    file: folder,
  })
}

class Walk {
  readonly files: FolderFile[] = []
  readonly #root: string
  readonly #filter: PathFilter
  readonly #signal: AbortSignal | undefined
  /** The real paths of the folders that have been entered. */
  readonly #seen = new Set<string>()
  /** Links to folders wait until the others are done, so that a folder with two names goes by its own. */
  readonly #links: string[] = []

  constructor(root: string, filter: PathFilter, signal?: AbortSignal) {
    this.#root = root
    this.#filter = filter
    this.#signal = signal
  }

  async run(): Promise<void> {
    const realRoot = await realpath(this.#root)
    await this.#folder('', realRoot, false)
    while (this.#links.length > 0) {
      for (const link of this.#links.splice(0).sort()) {
        const real = await realpath(`${this.#root}/${link}`)
        const leadsAbove = realRoot.startsWith(real.endsWith(sep) ? real : real + sep)
        if (!leadsAbove) await this.#folder(`${link}/`, real, true)
      }
    }
  }

  async #folder(prefix: string, real: string, isBehindLink: boolean): Promise<void> {
    this.#signal?.throwIfAborted()
    if (this.#seen.has(real)) return
    this.#seen.add(real)
    const entries = await readdir(`${this.#root}/${prefix}`, { withFileTypes: true })
    const visits = entries.map(async entry => {
      const path = prefix + entry.name
      // A glob asks for files, and a folder for a table's rows.
      if (this.#filter === EVERYTHING && TABLE_LOG.test(path)) throw notPlain(this.#root, path)
      // A broken link stays a link. If it is named as data, opening it reports it.
      const target = entry.isSymbolicLink() ? await stat(`${this.#root}/${path}`).catch(() => entry) : entry
      if (isHidden(entry.name, target.isDirectory())) return
      if (!target.isDirectory()) return this.#file({ path, isBehindLink }, target.isFile())
      if (!this.#filter.entersFolder(path)) return
      if (entry.isSymbolicLink()) this.#links.push(path)
      else await this.#folder(`${path}/`, real + sep + entry.name, isBehindLink)
    })
    await Promise.all(visits)
  }

  async #file(file: FolderFile, isRegular: boolean): Promise<void> {
    const { path } = file
    if (!this.#filter.takesFile(path)) return
    if (PARQUET_EXTENSION.test(path) || (isRegular && (await startsAsParquet(`${this.#root}/${path}`)))) {
      this.files.push(file)
    }
  }
}

/**
 * The data files below `folder`, in path order: those with a Parquet extension, and others that begin as Parquet does.
 * Names that begin with `.` or `_` are passed over. Symbolic links are followed, but no folder is entered twice.
 * Without a `filter`, a table format's folder is refused.
 */
export async function listDataFiles(folder: string, signal?: AbortSignal, filter = EVERYTHING): Promise<FolderFile[]> {
  try {
    const walk = new Walk(absolutePath(folder), filter, signal)
    await walk.run()
    return walk.files.sort((a, b) => (a.path < b.path ? -1 : 1))
  } catch (error) {
    signal?.throwIfAborted()
    throw ioError('list the folder', error, pathOf(error) ?? folder)
  }
}
