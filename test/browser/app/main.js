import * as checks from './checks.js'

globalThis.checks = checks
