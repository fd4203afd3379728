// No checksum covers the footer, but each chunk repeats some of what the schema says of its column.
import { ColumnChunk, ColumnMetaData } from '../../thrift/index.ts'
import { pick, struct } from '../../thrift/types.ts'
import { corrupt, quote } from '../error.ts'
import type { Footer } from '../format/footer.ts'
import type { Column } from '../schema/tree.ts'

const Witness = struct({
  metaData: [ColumnChunk.fields.metaData[0], pick(ColumnMetaData, 'pathInSchema', 'sizeStatistics'), '?'],
})

/** One chunk is witness enough for a column. */
const confirmed = /* @__PURE__ */ new WeakSet<Column>()

const contradicts = (histogram: number[] | undefined, maxLevel: number): boolean =>
  !!histogram?.length && histogram.length !== maxLevel + 1

/** Refuses a column whose name or levels are not those of its chunk in `rowGroup`. */
export function confirmColumn(footer: Footer, rowGroup: number, column: Column): void {
  if (confirmed.has(column)) return
  const { pathInSchema = [], sizeStatistics: sizes } = footer.parseChunk(Witness, rowGroup, column.index).metaData ?? {}
  const [path, stated] = [column.path.join('.'), pathInSchema.join('.')]
  // Damage keeps a name's length. A path of another length is a writer's own spelling, or a rename in the schema alone.
  if (stated.length === path.length && stated !== path) throw corrupt(`the column's chunk names it ${quote(stated)}`)
  if (
    contradicts(sizes?.definitionLevelHistogram, column.maxDefinitionLevel) ||
    contradicts(sizes?.repetitionLevelHistogram, column.maxRepetitionLevel)
  ) {
    throw corrupt("the column's chunk has other levels than the schema says")
  }
  confirmed.add(column)
}
