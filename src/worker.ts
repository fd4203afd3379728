// The script that a worker runs.
import { parent } from './threads/host.node.ts'
import { serveJobs } from './threads/serve.ts'

serveJobs(parent())
