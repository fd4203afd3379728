import { compileFunction } from '../../../thrift/compile.ts'
import type { Field } from '../../schema/types.ts'

/** Makes `count` objects, each with a property from each of `columns`. */
export type ObjectMaker = (columns: ArrayLike<unknown>[], count: number) => Record<string, unknown>[]

/** Past this many fields, compiling a function takes longer than it saves. */
const MOST_COMPILED_FIELDS = 1000

/** Sets an own property, even one named `__proto__`. */
export function setProperty(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true })
}

/** An object literal gives every row its final shape at once, five times faster than a loop over the names. */
function compile(names: string[]): ObjectMaker | undefined {
  // JSON text is a JavaScript string literal. Only as a computed key does `__proto__` make a property.
  const keys = names.map(name => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)))
  const body = `${names.map((_, i) => `const c${i} = columns[${i}]`).join('\n')}
const objects = new Array(count)
for (let i = 0; i < count; i++) objects[i] = { ${keys.map((key, i) => `${key}: c${i}[i]`).join(', ')} }
return objects`
  return compileFunction('columns, count', body)
}

function interpret(names: string[]): ObjectMaker {
  return (columns, count) =>
    Array.from({ length: count }, (_, row) => {
      const object = {}
      for (let i = 0; i < names.length; i++) setProperty(object, names[i], columns[i][row])
      return object
    })
}

function create(names: string[]): ObjectMaker {
  return (names.length <= MOST_COMPILED_FIELDS ? compile(names) : undefined) ?? interpret(names)
}

const byList = /* @__PURE__ */ new WeakMap<readonly Pick<Field, 'name'>[], ObjectMaker>()

/** The maker of objects with `fields`. */
export function objectMaker(fields: readonly Pick<Field, 'name'>[]): ObjectMaker {
  const known = byList.get(fields) ?? create(fields.map(field => field.name))
  byList.set(fields, known)
  return known
}
