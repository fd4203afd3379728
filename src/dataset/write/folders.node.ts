// Making the folders of partitions.
import { lstat, mkdir, readdir } from 'node:fs/promises'
import { encodeUtf8, toHex } from '../../bytes.ts'
import { codeOf } from '../../io/failure.ts'
import { folderName, type Partition } from '../hive.ts'
import { refusal } from './old-files.node.ts'

const escapeAll = (text: string): string => toHex(encodeUtf8(text)).toUpperCase().replace(/../g, '%$&')

/**
 * Names that all mean one partition. The later ones are for file systems that take `A` and `a`, or two forms of `é`,
 * for one name: escapes differ there too.
 */
function spellingsOf([key, text]: Partition): string[] {
  const name = folderName(key, text)
  const [plainKey, plainValue] = name.split('=')
  const value = text === null ? plainValue : escapeAll(text)
  return [name, `${plainKey}=${value}`, `${escapeAll(key)}=${value}`]
}

/** The partition folders below one root. Paths are relative to it, and end in `/`. */
export class PartitionFolders {
  /** The folders that were made here, parents first. */
  readonly made: string[] = []
  /** The root, and every folder on the way to a partition. */
  readonly entered = new Set([''])
  readonly #root: string
  /** The names in some folders, exactly as they are stored. */
  readonly #listings = new Map<string, Set<string>>()

  constructor(root: string) {
    this.#root = root
  }

  /** The path of a partition's folder, which is made if need be. It leads through no symbolic link. */
  async enter(partition: readonly Partition[]): Promise<string> {
    let path = ''
    for (const step of partition) path = await this.#enterChild(path, spellingsOf(step))
    return path
  }

  async #enterChild(parent: string, spellings: readonly string[]): Promise<string> {
    for (const name of spellings) {
      const path = `${parent + name}/`
      if (this.entered.has(path)) return path
      if (!(await this.#make(parent + name)) && !(await this.#hasFolder(parent, name))) continue
      this.entered.add(path)
      return path
    }
    throw refusal(
      'the file system takes this name for another that is in use',
      `${this.#root}/${parent + spellings[0]}`,
    )
  }

  /** False if the name is taken. */
  async #make(path: string): Promise<boolean> {
    try {
      await mkdir(`${this.#root}/${path}`)
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return false
      throw error
    }
    this.made.push(`${path}/`)
    return true
  }

  /** Whether a name that is taken is taken by a folder with exactly that name. */
  async #hasFolder(parent: string, name: string): Promise<boolean> {
    // Another write may have made it since the listing.
    if (!this.#listings.get(parent)?.has(name)) {
      this.#listings.set(parent, new Set(await readdir(`${this.#root}/${parent}`)))
    }
    if (!this.#listings.get(parent)?.has(name)) return false
    const location = `${this.#root}/${parent + name}`
    if ((await lstat(location)).isDirectory()) return true
    throw refusal('a partition needs a folder here, and this is a file or a symbolic link', location)
  }
}
