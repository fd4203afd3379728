// From a schema and options to the settings of each column.

import type { SchemaElement, SortingColumn } from '../../thrift/index.ts'
import { checkDefaults } from '../column/build/defaults.ts'
import { routesOf } from '../column/shred.ts'
import { isSortable } from '../column/sort-key.ts'
import { encodersOf } from '../encoding/encoders.ts'
import { quote, usage } from '../error.ts'
import { checkChoice, suggest } from '../options.ts'
import { toSchemaElements, withRequiredKeys } from '../schema/elements.ts'
import { extensionsOf } from '../schema/extensions.ts'
import { buildSchemaTree, type Column, type SchemaNode } from '../schema/tree.ts'
import { type Field, typeName } from '../schema/types.ts'
import type { ChunkSettings } from './chunk/settings.ts'
import { CODECS, type ColumnOptions, type WriteOptions } from './options.ts'
import type { SortOrder } from './order-options.ts'

/** All that a file's schema and options decide. */
export interface WritePlan {
  /** What the file stores, and so what accepted batches have. */
  fields: readonly Field[]
  /** What a caller's data must conform to. It may lack the columns that an extension computes. */
  givenFields: readonly Field[]
  elements: SchemaElement[]
  columns: ChunkSettings[]
  sortingColumns: SortingColumn[]
  rowGroupRows: number
  rowGroupBytes: number
}

const DEFAULTS = {
  rowGroupRows: 2 ** 18,
  rowGroupBytes: 32 * 2 ** 20,
  pageRows: 20_000,
  pageBytes: 2 ** 19,
  bloomFilterRate: 0.01,
}

/** A chunk is encoded whole, in a heap of at most 2 GiB, where a value can take 60 bytes more than its own. */
const MOST_ROW_GROUP_ROWS = 2 ** 24
const MOST_ROW_GROUP_BYTES = 2 ** 29

/** The columns under each dotted path. Lists add nothing to a path, and a map adds `key` or `value`. */
class ColumnPaths {
  /** Each column's own path. */
  readonly names: string[] = []
  readonly #paths = new Map<string, { depth: number; columns: Column[] }>()

  constructor(nodes: readonly SchemaNode[]) {
    for (const node of nodes) this.#visit(node, node.field.name, 0)
  }

  find(option: string, path: string): Column[] {
    const found = this.#paths.get(path)
    if (found) return found.columns
    throw usage(`${option} names the unknown column ${quote(path)}${suggest(path, [...this.#paths.keys()])}`)
  }

  #visit(node: SchemaNode, path: string, depth: number): Column[] {
    const { kind } = node.field.type
    if (node.column) this.names.push(path)
    const inside = (child: SchemaNode): Column[] =>
      this.#visit(child, kind === 'list' || kind === 'map' ? path : `${path}.${child.field.name}`, depth + 1)
    const columns = node.column ? [node.column] : node.children.flatMap(inside)
    // A name with a dot in it wins over a nested field of the same path.
    if (depth < (this.#paths.get(path)?.depth ?? Number.POSITIVE_INFINITY)) this.#paths.set(path, { depth, columns })
    return columns
  }
}

function withoutUndefined<Options extends object>(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options
}

/** A level belongs to its codec, so a change of codec does not inherit one. */
function override(base: ColumnOptions, changes: ColumnOptions): ColumnOptions {
  const keepsCodec = (changes.compression ?? base.compression) === base.compression
  return { ...base, ...(keepsCodec ? {} : { compressionLevel: undefined }), ...withoutUndefined(changes) }
}

function optionsByColumn(paths: ColumnPaths, options: WriteOptions): ColumnOptions[] {
  const { compression, compressionLevel, encodings: encoding, statistics } = options
  const resolved = paths.names.map((): ColumnOptions => ({ compression, compressionLevel, encoding, statistics }))
  for (const path of options.bloomFilters ?? []) {
    for (const { index } of paths.find('bloomFilters', path)) {
      resolved[index].bloomFilterRate = options.bloomFilterRate ?? DEFAULTS.bloomFilterRate
    }
  }
  // A field's path is longer than its parent's, so the more specific options come later and win.
  for (const [path, changes] of Object.entries(options.columns ?? {}).sort(([a], [b]) => a.length - b.length)) {
    for (const { index } of paths.find('columns', path)) resolved[index] = override(resolved[index], changes)
  }
  return resolved
}

function checkColumn({ column: { physicalType, type }, name, encoding, bloomFilterRate }: ChunkSettings): void {
  const isBoolean = physicalType === 'BOOLEAN'
  if (isBoolean && bloomFilterRate !== undefined) {
    throw usage(`the boolean column ${quote(name)} cannot have a Bloom filter`)
  }
  if (encoding === 'compatible' || encoding === 'smallest') return
  const choices = [...Object.keys(encodersOf(physicalType)), ...(isBoolean ? [] : ['RLE_DICTIONARY'])]
  checkChoice(`the encoding of the ${typeName(type)} column ${quote(name)}`, encoding, [
    ...choices,
    'compatible',
    'smallest',
  ])
}

function sortingColumnOf(paths: ColumnPaths, option: string, order: string | SortOrder): SortingColumn {
  const {
    column: path,
    descending = false,
    nullsFirst = false,
  }: SortOrder = typeof order === 'string' ? { column: order } : order
  const [column] = paths.find(option, path)
  if (paths.names[column.index] !== path || column.maxRepetitionLevel > 0 || !isSortable(column.type)) {
    throw usage(`rows cannot be sorted by ${quote(path)}: it needs one value in each row, of a type that has an order`)
  }
  return { columnIdx: column.index, descending, nullsFirst }
}

/** Where a row group ends. */
export function rowGroupLimits(options: WriteOptions): Pick<WritePlan, 'rowGroupRows' | 'rowGroupBytes'> {
  return {
    rowGroupRows: Math.min(options.rowGroupRows ?? DEFAULTS.rowGroupRows, MOST_ROW_GROUP_ROWS),
    rowGroupBytes: Math.min(options.rowGroupBytes ?? DEFAULTS.rowGroupBytes, MOST_ROW_GROUP_BYTES),
  }
}

/** The plan for writing `schema` with options that `checkWriteOptions` has passed. Their extensions must be loaded. */
export function planWrite(schema: readonly Field[], options: WriteOptions): WritePlan {
  checkDefaults(schema)
  const layOut = extensionsOf(schema).find(extension => extension.layOut)?.layOut
  const { stored: fields, given } = layOut?.(schema, options) ?? { stored: schema, given: schema }
  const elements = toSchemaElements(fields)
  const tree = buildSchemaTree(elements)
  const paths = new ColumnPaths(tree.nodes)
  const routes = routesOf(tree.nodes)
  const columns = optionsByColumn(paths, options).map(
    (own, index): ChunkSettings => ({
      column: tree.columns[index],
      route: routes[index],
      name: paths.names[index],
      codec: CODECS[own.compression ?? 'snappy'],
      compressionLevel: own.compressionLevel,
      encoding: own.encoding ?? 'compatible',
      pageVersion: options.pageVersion ?? 1,
      pageRows: options.pageRows ?? DEFAULTS.pageRows,
      pageBytes: options.pageBytes ?? DEFAULTS.pageBytes,
      statistics: own.statistics ?? true,
      pageIndex: options.pageIndex ?? true,
      checksums: options.checksums ?? true,
      bloomFilterRate: own.bloomFilterRate,
    }),
  )
  for (const column of columns) checkColumn(column)
  return {
    fields: fields.map(withRequiredKeys),
    givenFields: given.map(withRequiredKeys),
    elements,
    columns,
    sortingColumns: (['sortingColumns', 'sortBy'] as const).flatMap(option =>
      (options[option] ?? []).map(order => sortingColumnOf(paths, option, order)),
    ),
    ...rowGroupLimits(options),
  }
}
