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

/** A browser's worker starts from text, where no package can be imported. It is never given a job that needs one. */
const noPackages = {
  name: 'no-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]|generated\/\w+-js\.ts$/ }, ({ path }) => ({ path, namespace: 'absent' }))
    bundler.onLoad({ filter: /./, namespace: 'absent' }, () => ({ contents: 'module.exports = {}' }))
  },
}

const common = { bundle: true, format: 'esm', target: 'es2022' }

async function workerScript() {
  const plugins = [browserHost, noPackages]
  const define = { WORKER_SCRIPT: '""' }
  const result = await build({
    ...common,
    entryPoints: ['./src/worker.ts'],
    plugins,
    define,
    minify: true,
    write: false,
  })
  return result.outputFiles[0].text
}

function entryPoints(condition) {
  const outputs = Object.values(manifest.exports).flatMap(entry => entry[condition] ?? [])
  if (condition === 'node') outputs.push('worker.js', ...Object.values(manifest.bin ?? {}))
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
    ...common,
    splitting: true,
    define: platform === 'browser' ? { WORKER_SCRIPT: JSON.stringify(await workerScript()) } : {},
    packages: 'external',
    chunkNames: 'chunks/[name]-[hash]',
  })
}
