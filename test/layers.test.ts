import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { expect, test } from 'vitest'

/** Each may import from itself and from those before it. */
const LAYERS = [
  /^thrift\//,
  /^src\/(error|options|limits|bytes|objects|compile)\.ts$/,
  /^src\/kernels\//,
  /^src\/format\//,
  /^src\/schema\//,
  /^src\/codec\//,
  /^src\/encoding\//,
  /^src\/column\//,
  /^src\/io\//,
  /^src\/scan\//,
  /^src\/write\//,
  /^src\/json\.ts$/,
  /^src\/where\//,
  /^src\/variant\//,
  /^src\/sort\//,
  /^src\/split\//,
  /^src\/threads\//,
  /^src\/dataset\//,
  /^src\/csv\//,
  /^src\/geo\//,
  /^src\/arrow\//,
  /^src\/low-level\//,
  /^src\/verify\//,
  /^src\/(index|low-level|worker)\.ts$/,
  /^src\/cli\b/,
]

const root = new URL('../', import.meta.url)
const layerOf = (file: string) => LAYERS.findIndex(pattern => pattern.test(file))
const files = ['src', 'thrift']
  .flatMap(folder => readdirSync(new URL(folder, root), { recursive: true }).map(name => `${folder}/${name}`))
  .map(file => file.replaceAll('\\', '/'))
  .filter(file => file.endsWith('.ts') && !/kernels\/(assembly|generated)/.test(file))

/** Every import of every file. One that is only of types, or is made on demand, costs a bundle nothing. */
const imports = files.flatMap(file => {
  const text = readFileSync(new URL(file, root), 'utf8')
  const found = text.matchAll(/^(?:import|export) (type )?(?:[^'=(]* from )?'([^']+)'|\bimport\('([^']+)'\)/gm)
  return Array.from(found, ([, isType, name, onDemand]) => {
    const target = name ?? onDemand
    const path = target.startsWith('.') ? posix.join(posix.dirname(file), target) : target
    return { file, path, isStatic: !onDemand, isType: Boolean(isType) }
  })
})
const listed = (some: typeof imports) => some.map(({ file, path }) => `${file} imports ${path}`)

test('the imports are found', () => {
  expect(listed(imports)).toContain('src/index.ts imports src/scan/file.ts')
  expect(listed(imports)).toContain('src/io/source.ts imports src/io/http-source.ts')
})

/**
 * Two files name the types of later layers: the seam, where extensions meet every layer, and the types of rows, which
 * include `Timestamp`.
 */
const looksAhead = ({ file, path, isType }) =>
  isType && /^src\/schema\/(extensions|row-types)\.ts$/.test(file) && layerOf(path) > layerOf(file)
const binding = imports.filter(each => each.isStatic && files.includes(each.path) && !looksAhead(each))

test('every file is in a layer', () => {
  expect(files.filter(file => layerOf(file) < 0)).toEqual([])
})

test('imports run one way, those of types too', () => {
  const upwards = imports.filter(each => each.isStatic && layerOf(each.path) > layerOf(each.file) && !looksAhead(each))
  expect(listed(upwards)).toEqual([])
})

test('no file imports itself by way of others', () => {
  // Imports of files that import nothing are dropped again and again, which leaves only those that lead to a cycle.
  let left = binding
  for (let count = 0; left.length !== count; ) {
    const importers = new Set(left.map(({ file }) => file))
    count = left.length
    left = left.filter(({ path }) => importers.has(path))
  }
  expect(listed(left)).toEqual([])
})

test('the command imports only entry points', () => {
  const inward = imports.filter(
    ({ file, path }) => file.startsWith('src/cli/') && /^(thrift|src(?!\/cli))\//.test(path),
  )
  expect(listed(inward.filter(({ path }) => !/^src\/((\w+\/)?index|low-level)\.ts$/.test(path)))).toEqual([])
})

test('only *.node.ts and the command import from Node', () => {
  const isForNode = (file: string) => file.endsWith('.node.ts') || /^src\/cli\b/.test(file)
  const stray = imports.filter(({ file, path, isType }) => path.startsWith('node:') && !isType && !isForNode(file))
  expect(listed(stray)).toEqual([])
})
