// The names that callers give to columns and to fields inside them.
import { quote, show, usage } from '../error.ts'
import { suggest } from '../options.ts'
import { childFields, type Field, withChildFields } from '../schema/types.ts'

type Named = Field | { field: Field }

const indexes = /* @__PURE__ */ new WeakMap<object, Map<string, unknown>>()

/** The field with a name, or the holder of that field, in constant time. `items` must never change. */
export function named<Item extends Named>(items: readonly Item[], name: string): Item | undefined {
  const index =
    indexes.get(items) ?? new Map(items.map((item: Named) => [('field' in item ? item.field : item).name, item]))
  indexes.set(items, index)
  return index.get(name) as Item | undefined
}

/** The lists' elements and maps' values that a path passes through unnamed, and the fields of the struct there. */
function inside(field: Field): { passed: Field[]; fields: readonly Field[] } {
  const passed: Field[] = []
  let { type } = field
  while (type.kind === 'list' || type.kind === 'map') {
    const next = type.kind === 'list' ? type.element : type.value
    passed.push(next)
    type = next.type
  }
  return { passed, fields: type.kind === 'struct' ? type.fields : [] }
}

function find(fields: readonly Field[], path: string): Field[] | undefined {
  const exact = named(fields, path)
  if (exact) return [exact]
  for (let dot = path.indexOf('.'); dot >= 0; dot = path.indexOf('.', dot + 1)) {
    const field = named(fields, path.slice(0, dot))
    if (!field) continue
    const { passed, fields: children } = inside(field)
    const rest = find(children, path.slice(dot + 1))
    if (rest) return [field, ...passed, ...rest]
  }
  return undefined
}

function allPaths(fields: readonly Field[]): string[] {
  return fields.flatMap(field => [field.name, ...allPaths(inside(field).fields).map(path => `${field.name}.${path}`)])
}

/** The fields from the top down to the one at a dotted path. A name that itself has dots wins over a path. */
export function resolvePath(fields: readonly Field[], path: string): Field[] {
  const found = find(fields, path)
  if (!found) throw usage(`there is no column ${quote(path)}${suggest(path, allPaths(fields))}`)
  return found
}

/** Whether `name` is exactly a top-level column's. */
export const hasColumn = (fields: readonly Field[], name: string): boolean => named(fields, name) !== undefined

/** The first fields of `paths`, in order of first mention, each cut down to what its paths name. */
function narrow(paths: Field[][]): Field[] {
  const rests = new Map<Field, Field[][]>()
  for (const [field, ...rest] of paths) {
    const known = rests.get(field) ?? []
    rests.set(field, known)
    known.push(rest)
  }
  return Array.from(rests, ([field, inner]) => {
    if (inner.some(rest => rest.length === 0)) return field
    const keys = field.type.kind === 'map' ? childFields(field.type).slice(0, 1) : []
    return { ...field, type: withChildFields(field.type, [...keys, ...narrow(inner)]) }
  })
}

/** The fields that a scan's `columns` option selects. */
export function selectColumns(fields: readonly Field[], columns: readonly string[] | undefined): readonly Field[] {
  if (columns === undefined) return fields
  if (!Array.isArray(columns) || columns.some(column => typeof column !== 'string')) {
    throw usage(`columns must be an array of names, not ${show(columns)}`)
  }
  return narrow(columns.map(path => resolvePath(fields, path)))
}
