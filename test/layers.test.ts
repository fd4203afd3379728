import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { expect, test } from 'vitest'

/** Each may import from itself and from those before it. Whatever else is in src comes next to last, before the command. */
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
  /^src\/(?!cli\b)/,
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

test('imports run one way', () => {
  const binding = imports.filter(({ isStatic, isType }) => isStatic && !isType)
  expect(listed(binding.filter(({ file, path }) => layerOf(path) > layerOf(file)))).toEqual([])
})

test('only *.node.ts and the command import from Node', () => {
  const isForNode = (file: string) => file.endsWith('.node.ts') || /^src\/cli\b/.test(file)
  const stray = imports.filter(({ file, path, isType }) => path.startsWith('node:') && !isType && !isForNode(file))
  expect(listed(stray)).toEqual([])
})
