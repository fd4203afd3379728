import { usage } from '../error.ts'
import type { WritePlan } from './plan.ts'
import type { EncodedRowGroup } from './row-group.ts'

/** `rowGroup` as a file of `plan` can hold it. */
export function checkRowGroup(plan: WritePlan, rowGroup: EncodedRowGroup): EncodedRowGroup {
  if (rowGroup.chunks.length !== plan.columns.length) throw usage('the row group has other columns than the schema')
  return rowGroup
}
