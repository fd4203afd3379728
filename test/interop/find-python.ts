// Finds a Python with pyarrow and pyspark, or installs one from conda-forge.
import { spawnSync } from 'node:child_process'
import { join, resolve } from 'node:path'

const PREFIX = resolve('node_modules/.cache/interop')

const succeeds = (command, ...args) => spawnSync(command, args).status === 0
const hasEngines = python => succeeds(python, '-c', 'import pyarrow, pyspark')

function install() {
  if (!succeeds('micromamba', '--version')) {
    throw new Error(
      'The interop tests need pyarrow 23+, pyspark 4+ and Java 17+. Set PARQUETRY_PYTHON to a Python that has both ' +
        'packages, or put micromamba on the PATH to have all three installed.',
    )
  }
  const packages = ['pyarrow>=23', 'pyspark>=4', ...(succeeds('java', '-version') ? [] : ['openjdk>=17,<22'])]
  console.log(`Installing ${packages.join(' ')} into ${PREFIX}`)
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    PREFIX,
    '--override-channels',
    '-c',
    'conda-forge',
    ...packages,
  ]
  const { status } = spawnSync('micromamba', args, { stdio: 'inherit' })
  if (status !== 0) {
    throw new Error('micromamba could not install the packages. Set PARQUETRY_PYTHON to use another Python.')
  }
}

export default function setup({ provide }) {
  const named = process.env.PARQUETRY_PYTHON
  const python = named || join(PREFIX, 'bin/python')
  if (!hasEngines(python)) {
    if (named) throw new Error(`PARQUETRY_PYTHON is ${named}, which cannot import pyarrow and pyspark.`)
    install()
  }
  provide('python', python)
}
