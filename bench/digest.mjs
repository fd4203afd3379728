// A fingerprint of a result that does not depend on how a library represents its values.
import { createHash } from 'node:crypto'
import { open } from './library.mjs'

/** About this many values are compared, in rows spread evenly over the file. */
const SAMPLED_VALUES = 100_000

function entriesOf(map) {
  if (Array.isArray(map)) return map.map(({ key, value }) => [key, value])
  return Symbol.iterator in map ? [...map] : Object.entries(map)
}

/** Decimals are compared as doubles and timestamps as milliseconds, which is all that some peers keep. */
function plain(type, value) {
  if (value === null || value === undefined) return null
  switch (type.kind) {
    case 'list':
      return Array.from(value, element => plain(type.element.type, element))
    case 'map':
      return entriesOf(value).map(([key, item]) => [plain(type.key.type, key), plain(type.value.type, item)])
    case 'struct':
      return type.fields.map(field => plain(field.type, value[field.name]))
    case 'decimal':
      return Number(value).toFixed(type.scale)
    case 'date':
    case 'timestamp':
      return new Date(value.valueOf()).getTime()
    default:
      return String(value)
  }
}

/** Counts all the rows of a result, and hashes every column of a sample of them. */
export class Digest {
  #hash = createHash('sha256')
  #rowCount = 0
  #fields
  #stride

  /** A digest for rows of the file at `path`. */
  static async of(path) {
    const { schema, rowCount } = await open(path)
    return new Digest(schema.fields, Math.ceil((rowCount * schema.fields.length) / SAMPLED_VALUES) | 1)
  }

  constructor(fields, stride) {
    this.#fields = fields
    this.#stride = stride
  }

  add(rowCount, valueAt) {
    const first = (this.#stride - (this.#rowCount % this.#stride)) % this.#stride
    for (let row = first; row < rowCount; row += this.#stride) {
      this.#hash.update(JSON.stringify(this.#fields.map(({ name, type }) => plain(type, valueAt(row, name)))))
    }
    this.#rowCount += rowCount
  }

  result() {
    return { rowCount: this.#rowCount, digest: this.#hash.update(String(this.#rowCount)).digest('hex').slice(0, 16) }
  }
}
