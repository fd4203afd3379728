// Bundles each entry point of package.json for Node and for browsers. Node loads a few files much faster than a hundred.
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'esbuild'

const manifest = JSON.parse(readFileSync('package.json', 'utf8'))

/** In browsers, `x.browser.ts` stands in for `x.node.ts`. */
const browserHost = {
  name: 'browser-host',
  setup(bundler) {
    bundler.onResolve({ filter: /\.node\.ts$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path.replace(/\.node\.ts$/, '.browser.ts')),
      sideEffects: false,
    }))
  },
}

function entryPoints(condition) {
  const outputs = Object.values(manifest.exports).flatMap(entry => entry[condition] ?? [])
  if (condition === 'node') outputs.push(...Object.values(manifest.bin ?? {}))
  return outputs.map(output => {
    const out = basename(output, '.js')
    return { out, in: [`src/${out}.ts`, `src/${out}/index.ts`].find(existsSync) }
  })
}

for (const [platform, condition, plugins] of [
  ['node', 'node', []],
  ['browser', 'default', [browserHost]],
]) {
  const outdir = `dist/${platform}`
  rmSync(outdir, { recursive: true, force: true })
  await build({
    entryPoints: entryPoints(condition),
    outdir,
    platform,
    plugins,
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    packages: 'external',
    chunkNames: 'chunks/[name]-[hash]',
  })
}
